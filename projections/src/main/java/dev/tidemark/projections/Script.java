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

  private Script(
      String name, String source, Interpreter interpreter, Watchdog.Watch watch, long maxBytes)
      throws ScriptFailure {
    this.interpreter = interpreter;
    Value entryPoints = interpreter.context().eval(Sandbox.PRELUDE).execute(new ScriptLog(name));
    step = entryPoints.getMember("step");
    keyOf = entryPoints.getMember("keyOf");
    fold = entryPoints.getMember("fold");
    Source parsed =
        Source.newBuilder(Sandbox.LANGUAGE, source, Interpreter.SOURCE_NAME)
            .cached(false)
            .buildLiteral();
    Value topLevel = interpreter.run(() -> interpreter.context().parse(parsed));
    long startBytes = watch.allocatedBytes();
    interpreter.run(topLevel::execute);
    shape =
        Shape.of(
            interpreter.run(() -> Shape.Description.read(entryPoints.invokeMember("describe"))));
    long bytes = watch.allocatedBytes() - startBytes;
    if (bytes > maxBytes) {
      throw ScriptFailure.local(
          "the top level allocated "
              + (bytes >> 20)
              + " MiB, and the limit is "
              + (maxBytes >> 20)
              + " MiB",
          0);
    }
  }

  /**
   * Runs the top level. The watch must be the calling thread's.
   *
   * @param maxBytes what the top level may allocate, garbage included
   */
  static Script load(String name, String source, Watchdog.Watch watch, long maxBytes)
      throws ScriptFailure {
    var interpreter = new Interpreter(watch);
    try {
      return new Script(name, source, interpreter, watch, maxBytes);
    } catch (ScriptFailure | OutOfMemoryError e) {
      interpreter.close();
      throw e;
    } catch (RuntimeException e) {
      ScriptFailure failure = interpreter.classify(e);
      interpreter.close();
      throw failure;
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
   * @param states gives a key's state, or null if it has none yet. What it throws is passed on; any
   *     other exception is the script's failure.
   * @return null if the projection ignores the event
   */
  @Nullable Update apply(Event event, Function<String, @Nullable String> states)
      throws ScriptFailure {
    try {
      return handle(event, states);
    } catch (StoreFailure e) {
      throw e.thrown;
    } catch (RuntimeException e) {
      throw interpreter.classify(e);
    }
  }

  private @Nullable Update handle(Event event, Function<String, @Nullable String> states)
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
      String state = stateOf(key, states);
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
    Object[] state = {stateOf(key, states)};
    return update(key, () -> fold.execute(state));
  }

  private static @Nullable String stateOf(String key, Function<String, @Nullable String> states) {
    try {
      return states.apply(key);
    } catch (RuntimeException e) {
      throw new StoreFailure(e);
    }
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

  /** Carries the store's exception past the catch that blames the script. */
  private static final class StoreFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final RuntimeException thrown;

    StoreFailure(RuntimeException thrown) {
      super(thrown);
      this.thrown = thrown;
    }
  }
}
