package dev.tidemark.runtime;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A loop that takes each step on whichever thread of a pool is free. */
final class SharedLoop implements Loop {
  private enum State {
    NEW,
    ASLEEP,
    AWAKE,
    ENDED
  }

  private final Body body;
  private final SharedTimer timer;
  private final Executor threads;
  private final Scheduler scheduler;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile @Nullable Thread stepping;

  // Guarded by this.
  private State state = State.NEW;
  private boolean woken;
  private boolean stopped;

  /** Counts the sleeps, so that the timer does not end a later one than it was set for. */
  private long sleeps;

  SharedLoop(Body body, SharedTimer timer, Executor threads, Scheduler scheduler) {
    this.body = body;
    this.timer = timer;
    this.threads = threads;
    this.scheduler = scheduler;
  }

  @Override
  public synchronized void start() {
    if (state == State.NEW) {
      runOnPool();
    }
  }

  @Override
  public synchronized void wake() {
    woken = true;
    if (state == State.ASLEEP) {
      runOnPool();
    }
  }

  private void runOnPool() {
    threads.execute(this::run);
    state = State.AWAKE;
  }

  private void endSleep(long sleep) {
    synchronized (this) {
      if (state != State.ASLEEP || sleep != sleeps) {
        return;
      }
      state = State.AWAKE;
    }
    run();
  }

  private void run() {
    boolean asleep = false;
    try {
      while (!asleep && beginStep()) {
        stepping = Thread.currentThread();
        long nanos = body.step();
        stepping = null;
        asleep = fallAsleep(nanos);
      }
    } finally {
      if (!asleep) {
        end();
      }
    }
  }

  private synchronized boolean beginStep() {
    woken = false;
    return !stopped;
  }

  private synchronized boolean fallAsleep(long nanos) {
    if (woken || nanos <= AT_ONCE) {
      return false;
    }
    long sleep = ++sleeps;
    if (nanos != UNTIL_WOKEN) {
      timer.after(nanos, () -> endSleep(sleep));
    }
    state = State.ASLEEP;
    return true;
  }

  private void end() {
    try {
      body.end();
    } finally {
      stepping = null;
      ended.complete(null);
    }
  }

  @Override
  public void stop() {
    boolean neverStarted;
    synchronized (this) {
      stopped = true;
      neverStarted = state == State.NEW;
      state = neverStarted ? State.ENDED : state;
      wake();
    }
    if (neverStarted) {
      ended.complete(null);
    }
  }

  @Override
  public CompletableFuture<Void> ended() {
    return ended;
  }

  @Override
  public void close() {
    stop();
    if (!Thread.currentThread().equals(stepping)) {
      scheduler.awaitDone(ended, ThreadScheduler.CLOSE_PATIENCE);
    }
  }
}
