package dev.tidemark.projections.js;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.Event;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.projections.js.watchdog.WatchedThread;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;
import org.graalvm.polyglot.proxy.ProxyExecutable;
import org.jspecify.annotations.Nullable;

/**
 * A projection's source, loaded and ready to fold events. One thread uses it.
 *
 * <p>State enters and leaves as JSON text for every event. So a handler cannot tell whether its
 * state came from the cache or from disk, and one that fails has changed nothing.
 */
public final class Script implements AutoCloseable {
  /** The heap that a context with the prelude takes. */
  private static final long CONTEXT_BYTES = 160 << 10;

  private final Interpreter interpreter;
  private final ScriptDeclaration declaration;
  private final Value step;
  private final Value keysOf;
  private final Value fold;
  private final Value forget;
  private final long topLevelBytes;

  /** Takes what the running handler emits. */
  private @Nullable DerivedEvents derivedEvents;

  /** The input that the context holds, parsed and as yet untouched by a handler. */
  private @Nullable HandlerInput parsed;

  /** What a handler made of a key, and of the shared state if there is one. */
  public record Folded(KeyState update, @Nullable String shared) {}

  private Script(
      String name,
      Projection definition,
      Interpreter interpreter,
      WatchedThread thread,
      long maxBytes)
      throws ScriptFailure {
    this.interpreter = interpreter;
    Value entryPoints =
        Sandbox.installApi(
            interpreter.context(),
            definition.getDialect().name(),
            new ScriptLog(name, thread.clock()),
            (ProxyExecutable) this::emit);
    step = entryPoints.getMember("step");
    keysOf = entryPoints.getMember("keysOf");
    fold = entryPoints.getMember("fold");
    forget = entryPoints.getMember("forget");
    Source text =
        Source.newBuilder(Sandbox.LANGUAGE, definition.getSource(), Interpreter.SOURCE_NAME)
            .cached(false)
            .buildLiteral();
    Value topLevel = interpreter.run(() -> interpreter.context().parse(text));
    long startBytes = thread.allocatedBytes();
    interpreter.run(topLevel::execute);
    declaration =
        ScriptDeclaration.of(
            name,
            definition,
            interpreter.run(
                () ->
                    ScriptDeclaration.Description.read(
                        entryPoints.invokeMember("describe"), definition)));
    topLevelBytes = thread.allocatedBytes() - startBytes;
    if (topLevelBytes > maxBytes) {
      throw ScriptFailure.local(
          "the top level allocated "
              + (topLevelBytes >> 20)
              + " MiB, and the limit is "
              + (maxBytes >> 20)
              + " MiB",
          0);
    }
  }

  /**
   * Loads a source and runs its top level.
   *
   * @param thread must stand for the calling thread
   * @param maxBytes what the top level may allocate, garbage included
   */
  public static Script load(String name, Projection definition, WatchedThread thread, long maxBytes)
      throws ScriptFailure {
    var interpreter = new Interpreter(thread);
    try {
      return new Script(name, definition, interpreter, thread, maxBytes);
    } catch (ScriptFailure | OutOfMemoryError e) {
      interpreter.close();
      throw e;
    } catch (RuntimeException e) {
      ScriptFailure failure = interpreter.classify(e);
      interpreter.close();
      throw failure;
    }
  }

  public ScriptDeclaration declaration() {
    return declaration;
  }

  /** False once a failure has ended the context; the source must then be loaded again. */
  public boolean isUsable() {
    return interpreter.isUsable();
  }

  /** Begins an event. The calls up to the next one share its limit of statements. */
  public void begin(DerivedEvents ofEvent) {
    derivedEvents = ofEvent;
    parsed = null;
    interpreter.resetStatements();
  }

  /** Lets go of the last event and of what it emitted, which may be large. */
  public void forgetEvent() {
    if (derivedEvents != null) {
      derivedEvents = null;
      parsed = null;
      forget.executeVoid();
    }
  }

  /** About how much of the heap it keeps, unless its handlers add to its globals. */
  public long heapBytes() {
    return CONTEXT_BYTES + topLevelBytes;
  }

  /** The keys that an event goes to, each once. */
  public List<String> keysOf(HandlerInput input) throws ScriptFailure {
    if (declaration.partitioning() != ScriptDeclaration.Partitioning.CUSTOM) {
      return List.of(
          declaration.partitioning() == ScriptDeclaration.Partitioning.STREAM
              ? input.event().stream()
              : "");
    }
    Object[] arguments = argumentsFor(input, 0);
    List<String> keys = interpreter.run(() -> keys(keysOf.execute(arguments)));
    if (keys.size() > ScriptLimits.MAX_KEYS_PER_EVENT) {
      throw ScriptFailure.everywhere(
          "partitionBy() gave more than " + ScriptLimits.MAX_KEYS_PER_EVENT + " keys", 0);
    }
    for (String key : keys) {
      checkSize("the key", key, ScriptLimits.MAX_KEY_BYTES);
    }
    parsed = input;
    return keys.size() == 1 ? keys : keys.stream().distinct().toList();
  }

  private static List<String> keys(Value given) {
    return given.isString()
        ? List.of(given.asString())
        : LongStream.range(0, Math.min(given.getArraySize(), ScriptLimits.MAX_KEYS_PER_EVENT + 1))
            .mapToObj(i -> Objects.requireNonNull(given.getArrayElement(i).asString()))
            .toList();
  }

  /** Runs the handler for one key. A state is null if there is none yet. */
  @SuppressWarnings("ReferenceEquality") // Only the same object was parsed by keysOf.
  public Folded fold(
      HandlerInput input, String key, @Nullable String state, @Nullable String shared)
      throws ScriptFailure {
    boolean reuse = parsed == input;
    parsed = null;
    @Nullable Object[] arguments = reuse ? new Object[3] : argumentsFor(input, 3);
    arguments[arguments.length - 3] = key;
    arguments[arguments.length - 2] = state;
    arguments[arguments.length - 1] = shared;
    Value call = reuse ? fold : step;
    return read(
        key, interpreter.run(() -> Objects.requireNonNull(call.execute(arguments).asString())));
  }

  private static Object[] argumentsFor(HandlerInput input, int more) {
    Event event = input.event();
    Object[] arguments = {
      event.stream(),
      event.body().type(),
      number(event.revision()),
      number(event.position()),
      event.isJson(),
      new String(event.body().data(), UTF_8),
      new EventFields(input)
    };
    return more == 0 ? arguments : Arrays.copyOf(arguments, arguments.length + more);
  }

  /**
   * Splits the prelude's answer at its line breaks. JSON.stringify escapes those within the parts.
   */
  private Folded read(String key, String answer) throws ScriptFailure {
    if (!declaration.transformed() && !declaration.shared()) {
      return new Folded(KeyState.plain(key, part("the state", answer)), null);
    }
    String[] lines = answer.split("\n", -1);
    String state = part("the state", lines[0]);
    return new Folded(
        new KeyState(
            key,
            state,
            declaration.transformed() ? part("the result of transformBy()", lines[1]) : state),
        declaration.shared() ? part("the shared state", lines[lines.length - 1]) : null);
  }

  private @Nullable String part(String what, String text) throws ScriptFailure {
    checkSize(
        what,
        text,
        declaration.windows() == null
            ? ScriptLimits.MAX_STATE_BYTES
            : ScriptLimits.MAX_WINDOW_STATE_BYTES);
    return text.isEmpty() ? null : text;
  }

  /** Called by the prelude. Returns why the event is refused, if it is. */
  private @Nullable Object emit(Value... arguments) {
    try {
      Objects.requireNonNull(derivedEvents)
          .fromHandler(
              arguments[0].asString(),
              arguments[1].asString(),
              arguments[2].asString(),
              arguments[3].asString());
      return null;
    } catch (ScriptFailure refused) {
      return refused.getMessage();
    }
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
