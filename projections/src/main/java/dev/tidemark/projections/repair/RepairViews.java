package dev.tidemark.projections.repair;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.retention.ErasedEvents;
import dev.tidemark.log.retention.View;
import dev.tidemark.policy.catalog.CatalogLimits;
import dev.tidemark.policy.catalog.UnappliedEvents;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Repair;
import dev.tidemark.projections.js.EventLookup;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How a repair sees the log: before its erasures, and after them. */
final class RepairViews {
  final EventLog log;
  final Repair repair;
  final ErasedEvents erased;
  final View beforeView;
  final View afterView;
  final EventLookup before;
  final EventLookup after;

  /** {@code lookupAsOf} gives the look-up of a build that begins at a horizon. */
  RepairViews(EventLog log, Repair repair, Function<Horizon, EventLookup> lookupAsOf) {
    this.log = log;
    this.repair = repair;
    erased = log.erased();
    beforeView = View.folding(repair.getAsOf(), repair.getTimeMicros());
    afterView =
        View.folding(Math.max(repair.getAsOf(), repair.getErasedThrough()), repair.getTimeMicros());
    before =
        lookupAsOf.apply(
            Horizon.newBuilder()
                .setAsOf(repair.getAsOf())
                .setTimeMicros(repair.getTimeMicros())
                .build());
    after = new AfterLookup();
  }

  boolean erases() {
    return repair.getErasedThrough() > 0;
  }

  /** Whether one of the repair's erasures covers the event. */
  boolean covers(long position) {
    return position < repair.getErasedThrough()
        && erased.marksOf(position, repair.getErasedThrough()).stream()
            .anyMatch(mark -> mark.everywhere() && mark.notice() > repair.getAsOf());
  }

  /** What the repair's erasures leave of an event: all of it, its facts, or nothing. */
  @Nullable Event leftOf(@Nullable Event event) {
    return event != null && covers(event.position())
        ? erased.visibility(afterView).show(event)
        : event;
  }

  /** The retried event at a position, parked again with an error. */
  Poison poison(long position, @Nullable String error) {
    ErasedEvents.Remains event = erased.remainsAt(position);
    var poison =
        Poison.newBuilder().setPosition(position).setStream(event.stream()).setType(event.type());
    return poison
        .setError(UnappliedEvents.cut(String.valueOf(error), CatalogLimits.MAX_ERROR_LENGTH))
        .build();
  }

  private final class AfterLookup implements EventLookup {
    @Override
    public @Nullable Event at(long position, Event handled) {
      return leftOf(before.at(position, handled));
    }

    @Override
    public @Nullable Event at(String stream, long revision, Event handled) {
      return leftOf(before.at(stream, revision, handled));
    }

    @Override
    public boolean had(String stream, long revision, Event handled) {
      return before.had(stream, revision, handled);
    }
  }
}
