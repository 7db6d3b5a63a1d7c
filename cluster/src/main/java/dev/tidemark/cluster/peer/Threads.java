package dev.tidemark.cluster.peer;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Named daemon threads. */
public final class Threads {
  private Threads() {}

  public static ThreadFactory named(String name) {
    return task -> {
      Thread thread = new Thread(task, "tidemark-" + name);
      thread.setDaemon(true);
      return thread;
    };
  }

  public static void start(String name, Runnable task) {
    named(name).newThread(task).start();
  }

  /** Lets running work end, without an interrupt, which would close the files that it has open. */
  public static void finish(ExecutorService pool) {
    pool.shutdown();
    try {
      pool.awaitTermination(30, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** A pool that has no threads while idle, and refuses work past its queue's capacity. */
  public static ExecutorService pool(String name, int threads, int capacity) {
    var pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            30,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(capacity),
            named(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
