package dev.tidemark.app.decider;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.event.Redacted;

/**
 * The rules for one kind of command. Every method must be a pure function: it may be called several
 * times for one command, from many threads, and on state that turns out to be outdated.
 *
 * @param <C> the commands
 * @param <S> the state. It is cached and shared, so it must be immutable. To get snapshots, it must
 *     also come back equal from JSON, as a record does
 * @param <E> the events: a record with an {@code @EventType}, or a sealed interface of them
 */
public interface Decider<C, S, E> {
  /** The events that this command is decided on. */
  Boundary boundary(C command);

  /** The state before any event. */
  S initialState();

  /** The state after one more event. */
  S evolve(S state, E event);

  /**
   * The state after an event that has been erased with its facts kept. By default the command
   * fails, since passing over the event could free what it had taken.
   */
  default S evolveRedacted(S state, Redacted event) {
    throw new DeclarationException(
        getClass().getName()
            + " has met a redacted "
            + event.type()
            + ", and must say in evolveRedacted what that does to its state");
  }

  /** What is to be recorded for a command, or why it is refused. */
  Decision<E> decide(C command, S state);

  /** How many states are kept in memory. Those that were used last stay. */
  default int cachedStates() {
    return 10_000;
  }

  /**
   * Snapshots are dropped when the decider's class changes, or a class from the same jar that it
   * uses. If {@link #evolve} depends on anything else, such as a setting, name that here.
   */
  default String snapshotVersion() {
    return "";
  }
}
