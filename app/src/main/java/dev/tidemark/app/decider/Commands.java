package dev.tidemark.app.decider;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.query.Rows;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Decider} against the log: it loads the state, decides, appends, and starts again if
 * another writer came first. States are cached, so a command usually takes one round trip.
 *
 * <p>It is thread-safe. Make one for each decider and keep it. The methods that set something
 * return copies, which share its cache.
 */
public final class Commands<C, S> {
  private static final int MAX_ID_BYTES = 255;

  private final Tidemark tidemark;
  private final StateCache<C, S> cache;
  private final CommandOptions options;

  private Commands(Tidemark tidemark, StateCache<C, S> cache, CommandOptions options) {
    this.tidemark = tidemark;
    this.cache = cache;
    this.options = options;
  }

  /**
   * Throws {@link dev.tidemark.app.DeclarationException} if the decider's events are not declared
   * rightly.
   */
  public static <C, S> Commands<C, S> of(Tidemark tidemark, Decider<C, S, ?> decider) {
    return new Commands<>(tidemark, new StateCache<>(new Rules<>(decider)), CommandOptions.NONE);
  }

  /** Waits for this policy. Without one, the server chooses by the stream's prefix. */
  public Commands<C, S> withPolicy(String policy) {
    return with(
        new CommandOptions(
            policy,
            options.returning(),
            options.commandId(),
            options.correlationId(),
            options.metadata()));
  }

  /**
   * Also waits for this projection, and gets the rows that the events go to for {@link Result#row}.
   */
  public Commands<C, S> returning(Rows<?> rows) {
    List<String> all =
        Stream.concat(options.returning().stream(), Stream.of(rows.projection())).toList();
    return with(
        new CommandOptions(
            options.policy(),
            all,
            options.commandId(),
            options.correlationId(),
            options.metadata()));
  }

  /**
   * Names one command, so that executing it again writes nothing, however the state has changed
   * since. Null or empty gives no id, which suits a header that may be absent. In a handler, a
   * command has an id without this.
   */
  public Commands<C, S> withCommandId(@Nullable String id) {
    return with(
        new CommandOptions(
            options.policy(),
            options.returning(),
            checked("command", id),
            options.correlationId(),
            options.metadata()));
  }

  /**
   * Ties the events to a request. The default is the correlation id of the event that is being
   * handled, or else the command id, or else the id of the command's first event.
   */
  public Commands<C, S> withCorrelationId(@Nullable String id) {
    return with(
        new CommandOptions(
            options.policy(),
            options.returning(),
            options.commandId(),
            checked("correlation", id),
            options.metadata()));
  }

  /** Stores a text with each event, such as who asked. */
  public Commands<C, S> withMetadata(String key, String value) {
    if (key.startsWith("$")) {
      throw new IllegalArgumentException(
          "the metadata key \"" + key + "\" begins with $, which is reserved");
    }
    var all = new LinkedHashMap<>(options.metadata());
    all.put(key, value);
    return with(
        new CommandOptions(
            options.policy(),
            options.returning(),
            options.commandId(),
            options.correlationId(),
            all));
  }

  private static String checked(String kind, @Nullable String id) {
    if (id != null && id.getBytes(UTF_8).length > MAX_ID_BYTES) {
      throw new IllegalArgumentException(
          "a " + kind + " id may have at most " + MAX_ID_BYTES + " bytes");
    }
    return Objects.requireNonNullElse(id, "");
  }

  private Commands<C, S> with(CommandOptions changed) {
    return new Commands<>(tidemark, cache, changed);
  }

  /**
   * Blocks until the command is written and its policy is met.
   *
   * @throws CommandRejectedException if the decider refuses it
   * @throws UnsatisfiedCommandException if it is written, but its policy was not met
   * @throws dev.tidemark.client.UnknownOutcomeException if it may be written
   * @throws ContentionException if it has lost to other writers for ten seconds
   */
  public Result<S> execute(C command) {
    return new Execution<>(tidemark, states(), options, command).run();
  }

  /** The present state, which reflects every command that has been answered. */
  public S state(Boundary boundary) {
    States<C, S> states = states();
    return states.refresh(boundary, states.cached(boundary)).state();
  }

  /**
   * The state after the events through a position. Events that have been removed since are left
   * out.
   */
  public S stateAt(Boundary boundary, long position) {
    return states().past(boundary, read -> read.through(position));
  }

  /** The state after the events that were committed at or before a time. */
  public S stateAt(Boundary boundary, Instant time) {
    return states().past(boundary, read -> read.until(time));
  }

  private States<C, S> states() {
    return cache.in(tidemark.client());
  }
}
