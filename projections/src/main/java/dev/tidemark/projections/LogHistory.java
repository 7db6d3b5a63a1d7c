package dev.tidemark.projections;

import dev.tidemark.log.Event;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.View;
import dev.tidemark.policy.proto.Horizon;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Looks events up in a way that depends only on the log and the projection's horizon. */
record LogHistory(EventLog log, Supplier<Horizon> horizon) implements History {
  @Override
  public @Nullable Event at(long position, Event handled) {
    Horizon floor = horizon.get();
    return log.eventAt(
        position,
        View.folding(
            Math.max(floor.getAsOf(), handled.position()),
            Math.max(floor.getTimeMicros(), handled.commitTimeMicros())));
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
