package dev.tidemark.projections.js;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.projections.js.watchdog.CrashMarker;
import dev.tidemark.projections.js.watchdog.WatchedThread;
import java.util.List;
import java.util.UUID;

/**
 * Makes the JVM load GraalJS's common classes outside any real handler. Otherwise the first event
 * after each start would take long enough for two kills by chance to hit it, and {@link
 * CrashMarker} would blame a healthy projection.
 */
public final class WarmUp {
  private static final String SOURCE =
      """
      fromAll().partitionBy(e => e.streamId.split('-')[1]).when({
        $init: () => ({ total: 0, seen: [] }),
        $any(state, e) {
          for (const { price } of e.data.items) state.total += Math.round(price * 2);
          state.seen.push(`${e.position}`.replace(/\\d+/g, '#'), new Date().toISOString(), e.tags);
          return { ...state, last: e, keys: Object.keys(state).filter(key => key !== '').sort() };
        },
      }).transformBy(state => state);
      """;

  private static volatile boolean done;

  private WarmUp() {}

  public static void once(WatchedThread thread) throws ScriptFailure {
    if (done) {
      return;
    }
    byte[] data = "{\"items\":[{\"price\":1.5,\"name\":\"a\"}]}".getBytes(UTF_8);
    var body =
        new NewEvent(
            new UUID(0, 0), "Sold", data, new byte[0], List.of(), NewEvent.JSON, NewEvent.NO_TIME);
    Projection definition =
        Projection.newBuilder().setSource(SOURCE).setDialect(Projection.Dialect.TIDEMARK).build();
    try (Script script = Script.load("(warm-up)", definition, thread, Long.MAX_VALUE)) {
      var event = new Event(1, "order-1", 0, 0, body);
      var input = new HandlerInput(event, event);
      script.fold(input, script.keysOf(input).get(0), null, null);
    }
    done = true;
  }
}
