package dev.tidemark.node.admin;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.log.retention.ErasedEvents;
import dev.tidemark.log.retention.HiddenEvents;
import dev.tidemark.log.retention.View;
import dev.tidemark.node.api.CatalogMessages;
import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.projections.Projections;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Says what a projection would lose by folding events again, since some that it has read are no
 * longer in the log.
 */
public record RebuildLosses(EventLog log, Projections projections) {
  private static final int NAMED_STREAMS = 5;

  /** For a build from the start of the log. Empty if nothing would be lost. */
  String ofBuild(Propagator projection) {
    String gone = gone(projection, CatalogMessages.selectionOf(projection));
    return gone.isEmpty()
        ? ""
        : "a new build of \"%s\" lacks %s. What they have added to its rows is lost"
            .formatted(projection.getName(), gone);
  }

  /**
   * For retrying the parked event at a position, or every one if that is 0. Empty if nothing would
   * be lost.
   */
  String ofRetry(Propagator projection, long position) {
    List<Long> parked =
        projection.getUnappliedList().stream()
            .filter(poison -> poison.getState() != Poison.State.SKIPPED)
            .map(Poison::getPosition)
            .filter(at -> position == 0 || at == position)
            .toList();
    if (parked.isEmpty()) {
      return "";
    }
    List<ErasedEvents.Remains> events = parked.stream().map(log.erased()::remainsAt).toList();
    boolean ownStreams =
        projections.isByStream(projection.getName())
            && events.stream().noneMatch(event -> event.type().equals(StreamSource.LINK));
    List<String> streams =
        events.stream().map(event -> SystemEvents.subjectOf(event.stream())).distinct().toList();
    String gone =
        gone(
            projection,
            ownStreams
                ? new Filter(streams, List.of(), List.of())
                : CatalogMessages.selectionOf(projection));
    return gone.isEmpty()
        ? ""
        : "if a retried event works, \"%s\" folds its keys again without %s. What they have added to those keys is lost, and no other key changes"
            .formatted(projection.getName(), gone);
  }

  private String gone(Propagator projection, Filter selection) {
    Horizon horizon = projection.getHorizon();

    View built = View.folding(Repairs.builtAt(horizon), horizon.getTimeMicros());
    long head = log.head();
    boolean keepsErased = projection.getNoPersonalData() || projection.getUncleanedCount() > 0;
    HiddenEvents.Tally tally =
        log.hidden().between(built, log.clock().reading(head, head), selection, keepsErased);
    var parts = new ArrayList<String>();
    if (!tally.byStream().isEmpty()) {
      parts.add(describe(tally));
    } else if (!tally.complete()) {
      parts.add(
          "the events that limits have removed, if any: too many streams have limits to count them");
    }
    if (!tally.compacted().isEmpty()) {
      parts.add(
          "the events that compaction has replaced under " + String.join(", ", tally.compacted()));
    }
    return String.join(", and ", parts);
  }

  private static String describe(HiddenEvents.Tally tally) {
    long events = tally.byStream().values().stream().mapToLong(Long::longValue).sum();
    int more = tally.byStream().size() - NAMED_STREAMS;
    String named =
        tally.byStream().entrySet().stream()
            .limit(NAMED_STREAMS)
            .map(stream -> stream.getValue() + " of " + stream.getKey())
            .collect(Collectors.joining(", "));
    return "%s%d removed %s (%s%s)"
        .formatted(
            tally.complete() ? "" : "at least ",
            events,
            events == 1 ? "event" : "events",
            named,
            more > 0 ? ", and those of " + more + " more streams" : "");
  }
}
