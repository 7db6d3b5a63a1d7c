package dev.tidemark.cluster.ledger;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.catalog.CatalogChanges.ChangeResult;
import dev.tidemark.policy.catalog.FirstRules;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Policy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The state machine's rules, over lists that are searched for every answer. It shares only the
 * catalog's rules with the real one, since {@code policy/} tests those.
 */
final class NaiveLedger {
  /**
   * One entry and what must follow from it.
   *
   * @param outcomes for each command an {@link AppendOutcome}, or else the refusal's message or ""
   * @param sealed has no checksums
   */
  record Step(
      long term,
      Batch batch,
      List<Object> outcomes,
      int head,
      Catalog catalog,
      @Nullable Manifest sealed) {
    ByteBuffer entry() {
      return encode(batch);
    }
  }

  final List<Event> events = new ArrayList<>();

  /** Entry N is at N - 1. */
  final List<Step> steps = new ArrayList<>();

  Catalog catalog = Catalog.getDefaultInstance();

  private final Map<Append, AppendResult.Written> written = new HashMap<>();
  private final Manifest.Builder manifest = Manifest.newBuilder();
  private long unsealedBytes;

  Step apply(long term, Batch batch) {
    if (steps.isEmpty()) {
      manifest.getLineageBuilder().setLogId(batch.logId().toString());
    }
    manifest.setCommitTimeMicros(Math.max(manifest.getCommitTimeMicros(), batch.timeMicros()));
    if (batch.level() > FeatureLevel.FIRST) {
      manifest.setFeatureLevel(batch.level());
    }
    var outcomes = new ArrayList<Object>();
    for (Command<?> command : batch.commands()) {
      if (command instanceof Command.Write write) {
        outcomes.add(write(write));
      } else if (command instanceof Command.ChangeCatalog alter) {
        long time = manifest.getCommitTimeMicros();
        ChangeResult result =
            manifest.getFeatureLevel() >= FeatureLevel.CONSUMER_OPTIONS
                ? CatalogChanges.apply(catalog, alter.change(), events.size(), time)
                : FirstRules.apply(catalog, alter.change(), events.size(), time);
        catalog = result.catalog();
        outcomes.add(result.refusal() == null ? "" : result.refusal().message());
      } else {
        outcomes.add("");
      }
    }
    unsealedBytes += encode(batch).remaining() + 256;
    boolean seals =
        unsealedBytes >= batch.segmentBytes() || batch.commands().contains(new Command.Seal());
    var step = new Step(term, batch, outcomes, events.size(), catalog, seals ? seal(term) : null);
    steps.add(step);
    return step;
  }

  List<Event> stream(String name) {
    return events.stream().filter(event -> event.stream().equals(name)).toList();
  }

  private static ByteBuffer encode(Batch batch) {
    return batch.encode(batch.commands().stream().mapToInt(Command::sizeBytes).sum());
  }

  private AppendOutcome write(Command.Write write) {
    List<Policy> policies = policies(write);
    AppendResult.Written earlier = written.get(write.append());
    if (earlier != null) {
      var repeat =
          new AppendResult.Written(earlier.first(), earlier.last(), earlier.revisions(), true);
      return new AppendOutcome(repeat, policies);
    }
    return new AppendOutcome(policies == null ? null : decide(write.append()), policies);
  }

  private @Nullable List<Policy> policies(Command.Write write) {
    if (write.policy().equals("none")) {
      return List.of();
    } else if (!write.policy().isEmpty()) {
      Policy named = catalog.getPoliciesMap().get(write.policy());
      return named == null ? null : List.of(named);
    }
    return write.append().writes().stream()
        .flatMap(part -> defaultPolicy(part.stream()).stream())
        .distinct()
        .toList();
  }

  private Optional<Policy> defaultPolicy(String stream) {
    for (int length = stream.length(); length >= 0; length--) {
      for (Policy policy : catalog.getPoliciesMap().values()) {
        if (policy.getStreamPrefixesList().contains(stream.substring(0, length))) {
          return Optional.of(policy);
        }
      }
    }
    return Optional.empty();
  }

  private AppendResult decide(Append append) {
    for (StreamWrite write : append.writes()) {
      for (NewEvent event : write.events()) {
        if (stream(write.stream()).stream().anyMatch(old -> old.body().id().equals(event.id()))) {
          return new AppendResult.PartialRepeat(write.stream(), event.id());
        }
      }
    }
    for (StreamWrite write : append.writes()) {
      int count = stream(write.stream()).size();
      Expectation expected = write.expectation();
      if ((expected.equals(Expectation.NONE) && count > 0)
          || (expected.equals(Expectation.EXISTS) && count == 0)
          || (expected.isRevision() && expected.code() != count - 1)) {
        return new AppendResult.Conflict(write.stream(), expected, count - 1);
      }
    }
    long first = events.size() + 1L;
    long time = manifest.getCommitTimeMicros();
    for (StreamWrite write : append.writes()) {
      for (NewEvent event : write.events()) {
        int revision = stream(write.stream()).size();
        events.add(new Event(events.size() + 1L, write.stream(), revision, time, event));
      }
    }
    long[] revisions =
        append.writes().stream().mapToLong(write -> stream(write.stream()).size() - 1).toArray();
    var result = new AppendResult.Written(first, events.size(), revisions, false);
    written.put(append, result);
    return result;
  }

  private Manifest seal(long term) {
    unsealedBytes = 0;
    long sealedThrough = Manifests.head(manifest.build());
    if (events.size() > sealedThrough) {
      manifest.addSegments(
          Manifest.SealedSegment.newBuilder()
              .setNumber(manifest.getSegmentsCount() + 1L)
              .setFirstPosition(sealedThrough + 1)
              .setLastPosition(events.size()));
    }
    return manifest.setRaftTerm(term).setRaftIndex(steps.size() + 1L).setCatalog(catalog).build();
  }
}
