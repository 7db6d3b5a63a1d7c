package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.Event;
import java.util.function.Function;
import java.util.function.Supplier;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;
import org.jspecify.annotations.Nullable;

/**
 * A projection's source, loaded and ready to fold events. One thread uses it.
 *
 * <p>State enters and leaves as JSON text for every event. So a handler cannot tell whether its
 * state came from the cache or from disk, and one that fails has changed nothing.
 */
final class Script implements AutoCloseable {
  private final Interpreter interpreter;
  private final Shape shape;
  private final Value step;
  private final Value keyOf;
  private final Value fold;

  private Script(String name, String source, Interpreter interpreter) throws ScriptFailure {
    this.interpreter = interpreter;
    Value entryPoints = interpreter.context().eval(Sandbox.PRELUDE).execute(new ScriptLog(name));
    step = entryPoints.getMember("step");
    keyOf = entryPoints.getMember("keyOf");
    fold = entryPoints.getMember("fold");
    Source parsed =
        Source.newBuilder(Sandbox.LANGUAGE, source, Interpreter.SOURCE_NAME)
            .cached(false)
            .buildLiteral();
    interpreter.run(() -> interpreter.context().eval(parsed));
    shape = Shape.of(interpreter.run(() -> entryPoints.invokeMember("describe")));
  }

  /** Runs the top level. The watch must be the calling thread's. */
  static Script load(String name, String source, Watchdog.Watch watch) throws ScriptFailure {
    var interpreter = new Interpreter(watch);
    try {
      return new Script(name, source, interpreter);
    } catch (ScriptFailure | RuntimeException e) {
      interpreter.close();
      throw e;
    }
  }

  Shape shape() {
    return shape;
  }

  /** False once a failure has ended the context; the source must then be loaded again. */
  boolean isUsable() {
    return interpreter.isUsable();
  }

  /**
   * Runs the handlers for one event.
   *
   * @param states gives a key's state, or null if it has none yet
   * @return null if the projection ignores the event
   */
  @Nullable Update apply(Event event, Function<String, @Nullable String> states)
      throws ScriptFailure {
    String type = event.body().type();
    if (!shape.handles(type)) {
      return null;
    }
    String stream = event.stream();
    Number revision = number(event.revision());
    Number position = number(event.position());
    boolean isJson = event.isJson();
    String body = new String(event.body().data(), UTF_8);
    var fields = new EventFields(event);
    interpreter.resetStatements();

    if (shape.partitioning() != Shape.Partitioning.CUSTOM) {
      String key = shape.partitioning() == Shape.Partitioning.STREAM ? stream : "";
      String state = states.apply(key);
      return update(
          key,
          () -> step.execute(stream, type, revision, position, isJson, body, fields, key, state));
    }
    Value partition =
        interpreter.run(
            () -> keyOf.execute(stream, type, revision, position, isJson, body, fields));
    if (partition.isNull()) {
      return null;
    }
    String key = partition.asString();
    checkSize("the key", key, Budget.MAX_KEY_BYTES);
    Object[] state = {states.apply(key)};
    return update(key, () -> fold.execute(state));
  }

  private Update update(String key, Supplier<Value> call) throws ScriptFailure {
    String state = interpreter.run(() -> call.get().asString());
    String row = null;
    if (shape.transformed()) {
      // JSON.stringify escapes every line break, so the first one is the separator.
      int separator = state.indexOf('\n');
      if (separator + 1 < state.length()) {
        row = state.substring(separator + 1);
        checkSize("the result of transformBy()", row, Budget.MAX_STATE_BYTES);
      }
      state = state.substring(0, separator);
    }
    checkSize("the state", state, Budget.MAX_STATE_BYTES);
    return new Update(key, state, row);
  }

  private static void checkSize(String what, String text, int maxBytes) throws ScriptFailure {
    // A char takes at most three bytes, so most texts need no encoding.
    if (text.length() > maxBytes / 3) {
      int bytes = text.getBytes(UTF_8).length;
      if (bytes > maxBytes) {
        throw ScriptFailure.everywhere(
            what + " is " + bytes + " bytes, and the limit is " + maxBytes, 0);
      }
    }
  }

  /** GraalJS has fast paths for int and double, but not for long. */
  private static Number number(long value) {
    if (value <= Integer.MAX_VALUE) {
      return (int) value;
    }
    return (double) value;
  }

  @Override
  public void close() {
    interpreter.close();
  }
}
