package dev.tidemark.projections.run;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.retention.View;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.projections.js.EventLookup;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Looks events up in a way that depends only on the log and the projection's horizon. */
public record LogEventLookup(EventLog log, Supplier<Horizon> horizon) implements EventLookup {
  @Override
  public @Nullable Event at(long position, Event handled) {
    Horizon floor = horizon.get();
    return log.eventAt(
        position,
        handled.position() > floor.getAsOf()
            ? View.folding(handled.position(), handled.commitTimeMicros())
            : View.folding(floor.getAsOf(), floor.getTimeMicros()));
  }

  @Override
  public @Nullable Event at(String stream, long revision, Event handled) {
    return at(log.positionOf(stream, revision, handled.position() - 1), handled);
  }

  @Override
  public boolean had(String stream, long revision, Event handled) {
    return log.positionOf(stream, revision, handled.position() - 1) > 0;
  }
}
