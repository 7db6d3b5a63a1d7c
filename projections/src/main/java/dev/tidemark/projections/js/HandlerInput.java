package dev.tidemark.projections.js;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.Redaction;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.read.LinkTarget;
import dev.tidemark.log.read.StreamSource;
import org.jspecify.annotations.Nullable;

/**
 * An event that is about to be given to a handler.
 *
 * @param source the event that the projection has reached in the log
 * @param event what the handler sees: the source, or its target if it is a link
 */
public record HandlerInput(Event source, Event event) {
  static final String LINK = StreamSource.LINK;

  /** Null for a link whose target has been removed. */
  public static @Nullable HandlerInput of(Event source, EventLookup lookup, Event handled)
      throws ScriptFailure {
    if (!source.body().type().equals(LINK)) {
      return new HandlerInput(source, source);
    }
    LinkTarget link = LinkTarget.of(source);
    // A later target is refused: a rebuild would find it, but the first build would not.
    if (link == null || !lookup.had(link.stream(), link.revision(), source)) {
      throw ScriptFailure.everywhere(
          "the link does not name an earlier event as REVISION@STREAM: "
              + new String(source.body().data(), UTF_8),
          0);
    }
    Event target = lookup.at(link.stream(), link.revision(), handled);
    return target == null ? null : new HandlerInput(source, target);
  }

  /** A deletion has no data to lose, so it reaches {@code $deleted} either way. */
  public boolean isRedacted() {
    return Redaction.marks(event.body())
        && !event.body().type().equals(SystemEvents.STREAM_DELETED);
  }

  public boolean isLink() {
    return source.position() != event.position();
  }

  /** Its event time, or else its commit time. */
  long timeMicros() {
    long given = event.body().eventTimeMicros();
    return given == NewEvent.NO_TIME ? event.commitTimeMicros() : given;
  }

  public long timeMillis() {
    return Math.floorDiv(timeMicros(), 1000);
  }

  public long commitMillis() {
    return Math.floorDiv(source.commitTimeMicros(), 1000);
  }
}
