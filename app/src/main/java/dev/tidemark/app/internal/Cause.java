package dev.tidemark.app.internal;

import dev.tidemark.app.event.Recorded;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The event that the current thread handles. The commands that its handler executes follow from it.
 */
public final class Cause implements AutoCloseable {
  private static final ThreadLocal<Cause> CURRENT = new ThreadLocal<>();

  private final String log;
  private final String handling;
  private final Recorded<?> event;
  private final Map<List<String>, Integer> commandsByStream = new HashMap<>();

  private Cause(String log, String handling, Recorded<?> event) {
    this.log = log;
    this.handling = handling;
    this.event = event;
  }

  /** It holds until it is closed. */
  public static Cause begin(String log, String subscription, long resets, Recorded<?> event) {
    var cause = new Cause(log, subscription + "\n" + resets, event);
    CURRENT.set(cause);
    return cause;
  }

  public static @Nullable Cause current() {
    return CURRENT.get();
  }

  public Recorded<?> event() {
    return event;
  }

  /**
   * An id for the handler's next command to a stream, which is the same in every run for this
   * event. Stored ids are made from it, so its form can never change. In another log than the
   * handler's, the id names the handler's, since two logs may hold events with the same stream and
   * id.
   */
  public String nextCommandId(String targetLog, String stream) {
    return String.join(
        "\n",
        targetLog.equals(log) ? handling : log + "/" + handling,
        event.stream(),
        event.id().toString(),
        commandsByStream.merge(List.of(targetLog, stream), 1, Integer::sum).toString());
  }

  @Override
  public void close() {
    CURRENT.remove();
  }
}
