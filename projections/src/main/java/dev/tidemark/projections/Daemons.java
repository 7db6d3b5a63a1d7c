package dev.tidemark.projections;

/** This module's threads are daemons: a script that cannot be stopped must not keep the JVM up. */
final class Daemons {
  // Set here so that how deep a script may recurse does not depend on the JVM's flags.
  private static final long STACK_BYTES = 4L << 20;

  private Daemons() {}

  static Thread of(String name, Runnable task) {
    var thread = new Thread(null, task, name, STACK_BYTES);
    thread.setDaemon(true);
    return thread;
  }
}
