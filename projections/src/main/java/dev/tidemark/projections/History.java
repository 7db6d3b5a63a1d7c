package dev.tidemark.projections;

import dev.tidemark.log.Event;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.Filter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The earlier events that a projection may look up: a link's target, or a window's members. */
public interface History {
  @Nullable Event at(long position);

  @Nullable Event at(String stream, long revision);

  static History of(EventLog log) {
    return new History() {
      @Override
      public @Nullable Event at(long position) {
        return log.eventAt(position);
      }

      @Override
      public @Nullable Event at(String stream, long revision) {
        List<Event> found = log.readStream(stream, revision, false, Filter.ALL).next(1, 1).events();
        return found.isEmpty() ? null : found.get(0);
      }
    };
  }
}
