package dev.tidemark.cluster;

import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.policy.catalog.FirstRules;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Group;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.Subscription;
import org.jspecify.annotations.Nullable;

/**
 * The feature level says what every member of a cluster is known to understand. Each Raft entry
 * carries one, the log's level is the highest so far, and an entry is applied under the rules of
 * that level. A new command, a new stored format or a new rule for applying takes a new level.
 */
public final class FeatureLevel {
  /** The first release, whose entries, manifests and descriptions name no level. */
  public static final int FIRST = 1;

  /** A leap of commit time stops ageing, and commands confirm and reset the clock. */
  public static final int CLOCK_CONTROL = 2;

  /**
   * Subscriptions have options, changes of filter and replacements, and count their resets.
   * Policies have a scope, appends return rows, and a consumer's death is narrowed down by halves.
   */
  public static final int CONSUMER_OPTIONS = 3;

  /**
   * There are schedules and snapshots, appends have a basis, definitions have versions, and a
   * projection can be rebuilt beside itself.
   */
  public static final int APPLICATIONS = 4;

  /**
   * Erasures have a record, tags and kept facts, and reach projections. Retries and resets leave a
   * projection serving, and webhooks' secrets can be encrypted.
   */
  public static final int ERASURES = 5;

  /**
   * Projections have dialects, groups can be pinned by correlation id, and puts can be conditional.
   */
  public static final int DIALECTS = 6;

  /** A cluster can have many logs, and their old segments can be in an archive. */
  public static final int SCALE = 7;

  /** The highest that this release understands. */
  public static final int SUPPORTED = SCALE;

  /** A level, and the feature that needs it, in a user's words. */
  public record Need(int level, String feature) {}

  private FeatureLevel() {}

  /** What a change needs, or null if every release understands it. */
  public static @Nullable Need neededBy(Change change) {
    if (change.hasLog() || !change.getRolesIn().isEmpty() || change.getPutUser().hasDefaultLog()) {
      return new Need(SCALE, "a log other than \"default\"");
    }
    Need selection = neededBy(change.getPutPropagator().getSubscription());
    if (selection != null) {
      return selection;
    }
    Change.PutPropagator put = change.getPutPropagator();
    if (put.getProjection().getDialect() != Projection.Dialect.FIRST) {
      return new Need(DIALECTS, "a projection's dialect");
    } else if (change.hasExpected()) {
      return new Need(DIALECTS, "a put that only creates, or that expects a definition");
    } else if (put.getEmitAfter() != 0) {
      return new Need(DIALECTS, "a projection that emits after a position");
    } else if (change.hasHoldForRepair() || change.hasFinishRepair() || put.hasNoPersonalData()) {
      return new Need(ERASURES, "saying whether a projection holds personal data");
    } else if (put.getSubscription().getErasures()) {
      return new Need(ERASURES, "a subscription that is told of erasures");
    } else if (change.hasEncryptSecret()
        || !put.getSubscription().getWebhook().getEncryptedSecret().isEmpty()) {
      return new Need(ERASURES, "an encrypted secret");
    } else if (change.hasDeclaration() || change.hasRebuild()) {
      return new Need(
          APPLICATIONS,
          change.hasRebuild() ? "rebuilding a projection" : "a definition with a version");
    }
    String feature = FirstRules.newFeatureIn(change);
    return feature == null ? null : new Need(CONSUMER_OPTIONS, feature);
  }

  private static @Nullable Need neededBy(Subscription selection) {
    if (selection.getGroup().getStrategy() == Group.Strategy.PINNED_BY_CORRELATION
        || selection.getGroup().getStream().startsWith("$bc-")) {
      return new Need(DIALECTS, "a group that goes by correlation id");
    }
    return selection.getStreamPattern().startsWith("^(?!")
            || selection.getTypePattern().startsWith("^(?!")
        ? new Need(DIALECTS, "a pattern that begins with ^(?!")
        : null;
  }

  public static int of(Manifest manifest) {
    return Math.max(FIRST, manifest.getFeatureLevel());
  }

  /** The highest level that the node understands. */
  public static int of(Description node) {
    return Math.max(FIRST, node.getSupportedLevel());
  }

  /** Returns the level, or throws if only a later release understands it. */
  public static int checkSupported(int level, String what) {
    if (level > SUPPORTED) {
      throw new IllegalStateException(
          "%s has feature level %d, and this release understands %d at most: upgrade this node"
              .formatted(what, level, SUPPORTED));
    }
    return level;
  }
}
