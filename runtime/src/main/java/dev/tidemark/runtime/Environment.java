package dev.tidemark.runtime;

import dev.tidemark.runtime.memory.MemoryBudget;

/**
 * All that a node takes from its process: time, threads, randomness and memory. A simulation
 * replaces the first three, and so decides the order in which everything happens.
 */
public record Environment(Clock clock, Scheduler scheduler, IdSource ids, MemoryBudget memory) {
  /** The real ones, with a budget that fits this JVM's heap. */
  public static Environment system() {
    return system(new MemoryBudget(Runtime.getRuntime().maxMemory()));
  }

  public static Environment system(MemoryBudget memory) {
    return new Environment(Clock.SYSTEM, new ThreadScheduler(), IdSource.RANDOM, memory);
  }

  public Environment with(Scheduler otherScheduler, MemoryBudget otherMemory) {
    return new Environment(clock, otherScheduler, ids, otherMemory);
  }
}
