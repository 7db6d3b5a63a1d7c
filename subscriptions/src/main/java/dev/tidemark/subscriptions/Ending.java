package dev.tidemark.subscriptions;

import org.jspecify.annotations.Nullable;

/** Why a consumer's call is over. */
sealed interface Ending {
  /** What the outlet is failed with, or null. */
  default @Nullable RuntimeException cause() {
    return null;
  }

  /** The consumer said goodbye. */
  record Left() implements Ending {}

  /** The connection broke. */
  record Broke() implements Ending {}

  /** The handler failed on an event. */
  record Failed(long position, String error, RuntimeException cause) implements Ending {}

  /** The node ended it, and no event is to blame. */
  record Stopped(RuntimeException cause) implements Ending {}
}
