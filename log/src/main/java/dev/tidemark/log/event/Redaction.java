package dev.tidemark.log.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.function.Predicate;

/**
 * What is left of an event that is erased with its facts kept. Its content type marks it, so it
 * stays redacted through an export and an import.
 */
public final class Redaction {
  public static final String CONTENT_TYPE = "application/vnd.tidemark.redacted+json";
  private static final byte[] NO_DATA = "{}".getBytes(UTF_8);

  private Redaction() {}

  /** Anyone can give the content type, so it counts only for an event that has nothing left. */
  public static boolean marks(NewEvent event) {
    return event.contentType().equals(CONTENT_TYPE)
        && event.metadata().length == 0
        && (Arrays.equals(event.data(), NO_DATA) || event.type().equals(SystemEvents.METADATA));
  }

  /**
   * The event without its data, its metadata and the erased tags. A stream's metadata keeps its
   * limits, a link keeps its target, and the server's own marks stay as they are.
   */
  public static Event of(Event event, Predicate<String> isErasedTag) {
    NewEvent body = event.body();
    boolean control = SystemEvents.isControl(event.stream());
    if (control && !body.type().equals(SystemEvents.METADATA)) {
      return event;
    }
    boolean link = body.type().equals(SystemEvents.LINK);
    return new Event(
        event.position(),
        event.stream(),
        event.revision(),
        event.commitTimeMicros(),
        new NewEvent(
            body.id(),
            body.type(),
            control
                ? SystemEvents.controlDataOf(event.stream(), body)
                : link ? targetOf(body) : NO_DATA,
            FieldCodec.EMPTY,
            body.tags().stream().filter(isErasedTag.negate()).toList(),
            link ? "text/plain" : CONTENT_TYPE,
            body.eventTimeMicros()));
  }

  /** Anything can be appended as a link, and only a reference to an event is sure to be no data. */
  private static byte[] targetOf(NewEvent link) {
    return new String(link.data(), UTF_8).matches("\\d{1,18}@.{1,257}")
        ? link.data()
        : FieldCodec.EMPTY;
  }
}
