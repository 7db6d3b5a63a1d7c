package dev.tidemark.policy.catalog;

import static dev.tidemark.policy.catalog.RefusedException.invalid;
import static dev.tidemark.policy.catalog.RefusedException.unknownPropagator;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Propagator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Applies replicated changes to the catalog, in the same way on every node. */
public final class CatalogChanges {
  /** The rules that a change is applied under, oldest first. */
  enum Edition {
    FIRST,
    /** Subscriptions count their resets. */
    COUNTED_RESETS,
    /** No retry, skip or reset takes a projection's rows away from those who query them. */
    REPAIRS
  }

  /** The catalog after a change: the same instance if the change was refused or altered nothing. */
  public record ChangeResult(Catalog catalog, @Nullable Refusal refusal) {}

  private CatalogChanges() {}

  /**
   * Validates and applies one change. It never throws.
   *
   * @param head the position of the last event before this change in the Raft log
   * @param timeMicros the commit time that an event would get in its place
   */
  public static ChangeResult apply(Catalog catalog, Change change, long head, long timeMicros) {
    return apply(catalog, change, head, timeMicros, Edition.REPAIRS);
  }

  /**
   * The same, under the rules by which a retry, a skip and a reset rebuild a projection in place.
   */
  public static ChangeResult applyWithoutRepairs(
      Catalog catalog, Change change, long head, long timeMicros) {
    return apply(catalog, change, head, timeMicros, Edition.COUNTED_RESETS);
  }

  static ChangeResult apply(
      Catalog catalog, Change change, long head, long timeMicros, Edition edition) {
    try {
      Catalog next =
          DeclarationRules.apply(
              catalog, change, () -> decide(catalog, change, head, timeMicros, edition));
      return new ChangeResult(
          next.equals(catalog)
              ? catalog
              : next.toBuilder().setVersion(catalog.getVersion() + 1).build(),
          null);
    } catch (RefusedException e) {
      return new ChangeResult(catalog, e.refusal());
    }
  }

  private static Catalog decide(
      Catalog catalog, Change change, long head, long timeMicros, Edition edition) {
    var propagators = new PropagatorRules(catalog, head, timeMicros, edition);
    var versions = new VersionRules(propagators, head);
    var consumers = new ConsumerRules(head);
    return switch (change.getKindCase()) {
      case PUT_POLICY -> PolicyRules.put(catalog, change.getPutPolicy());
      case DELETE_POLICY -> PolicyRules.delete(catalog, change.getDeletePolicy());
      case PUT_PROPAGATOR ->
          new DefinitionRules(propagators, catalog, head).put(change.getPutPropagator());
      case DELETE_PROPAGATOR -> propagators.delete(find(catalog, change.getDeletePropagator()));
      case PAUSE -> update(catalog, change.getPause(), p -> p.toBuilder().setPaused(true).build());
      case RESUME -> update(catalog, change.getResume(), PropagatorRules::resume);
      case RESET -> update(catalog, change.getReset(), versions::reset);
      case REBUILD -> update(catalog, change.getRebuild(), versions::rebuild);
      case RETRY ->
          update(catalog, change.getRetry().getName(), p -> versions.retry(p, change.getRetry()));
      case SKIP ->
          update(catalog, change.getSkip().getName(), p -> versions.skip(p, change.getSkip()));
      case HANDLER_FAILED ->
          update(
              catalog,
              change.getHandlerFailed().getName(),
              p -> versions.handlerFailed(p, change.getHandlerFailed()));
      case ATTACH ->
          update(
              catalog, change.getAttach().getName(), p -> consumers.attach(p, change.getAttach()));
      case CHECKPOINT ->
          update(
              catalog,
              change.getCheckpoint().getLease().getName(),
              p -> consumers.checkpoint(p, change.getCheckpoint()));
      case DETACH ->
          update(
              catalog,
              change.getDetach().getLease().getName(),
              p -> consumers.detach(p, change.getDetach()));
      case EXPIRE ->
          update(
              catalog, change.getExpire().getName(), p -> consumers.expire(p, change.getExpire()));
      case REPLAYED ->
          update(
              catalog,
              change.getReplayed().getLease().getName(),
              p -> consumers.replayed(p, change.getReplayed()));
      case EMITTED ->
          update(
              catalog,
              change.getEmitted().getName(),
              p -> EmissionRules.emitted(p, change.getEmitted(), head));
      case PROMOTE ->
          update(
              catalog,
              change.getPromote().getName(),
              p -> versions.promote(p, change.getPromote()));
      case SET_ASIDE ->
          update(
              catalog,
              change.getSetAside().getLease().getName(),
              p -> consumers.setAside(p, change.getSetAside()));
      case PUT_USER -> UserRules.put(catalog, change.getPutUser(), change.getRolesIn());
      case LOG -> LogRules.apply(catalog, change.getLog());
      case DELETE_USER -> UserRules.delete(catalog, change.getDeleteUser());
      case SET_TOKEN -> UserRules.setToken(catalog, change.getSetToken());
      case REBASE ->
          update(
              catalog, change.getRebase().getName(), p -> versions.rebase(p, change.getRebase()));
      case HOLD_FOR_REPAIR ->
          update(
              catalog,
              change.getHoldForRepair().getName(),
              p -> propagators.repairs().hold(p, change.getHoldForRepair()));
      case FINISH_REPAIR ->
          update(
              catalog,
              change.getFinishRepair().getName(),
              p -> propagators.repairs().finish(p, change.getFinishRepair()));
      case ENCRYPT_SECRET ->
          update(
              catalog,
              change.getEncryptSecret().getName(),
              p -> DefinitionRules.encryptSecret(p, change.getEncryptSecret()));
      case REPLACE -> ReplacementRules.replace(catalog, change.getReplace());
      case REPLACEMENT_STEP -> ReplacementRules.step(catalog, change.getReplacementStep(), head);
      case KIND_NOT_SET ->
          throw invalid(
              "change", "the change is empty, or of a kind that this version does not know");
    };
  }

  private static Catalog update(Catalog catalog, String name, UnaryOperator<Propagator> rule) {
    return catalog.toBuilder().putPropagators(name, rule.apply(find(catalog, name))).build();
  }

  static Propagator find(Catalog catalog, String name) {
    Propagator propagator = catalog.getPropagatorsMap().get(name);
    if (propagator == null) {
      throw unknownPropagator(name);
    }
    return propagator;
  }
}
