package dev.tidemark.it.faults.load;

import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.stage.Waiting;
import java.util.Random;

/** Sends an {@link AppendMix} at a steady pace, on a thread of its own. */
public final class AppendWorkload implements AutoCloseable {
  private static final int ACCOUNTS = 200;
  private static final int MAX_UNANSWERED = 4000;
  private static final int PROBE_ROUNDS = 10;
  private static final long TICK_MILLIS = 10;

  private final RecordingAppender appender;
  private final RunHistory history;
  private final AppendMix mix;
  private final int rate;
  private final Thread thread = new Thread(this::run, "workload");
  private volatile boolean stopped;
  private volatile boolean idle;

  public AppendWorkload(RecordingAppender appender, RunHistory history, Random random, int rate) {
    this.appender = appender;
    this.history = history;
    this.rate = rate;
    mix = new AppendMix(appender, history, random, ACCOUNTS);
  }

  public void start() {
    thread.setDaemon(true);
    thread.setUncaughtExceptionHandler((dead, e) -> history.breakdowns.add("the workload: " + e));
    thread.start();
  }

  private void run() {
    long start = history.now();
    long sent = 0;
    while (!stopped) {
      long due = (history.now() - start) * rate / 1000;
      // The appends that were missed during a stall are not sent in a burst afterwards.
      sent = Math.max(sent, idle ? due : due - rate);
      while (sent < due && appender.unanswered() < MAX_UNANSWERED) {
        sent += mix.sendNext();
      }
      Waiting.millis(TICK_MILLIS);
    }
  }

  /** While it is idle, it sends nothing. Any thread may call it. */
  public void setIdle(boolean idle) {
    this.idle = idle;
  }

  /** Has the next append be close to the largest size. Any thread may call it. */
  public void sendBulkNext() {
    mix.sendBulkNext();
  }

  /** Once it is closed: appends under every policy at once, the doomed ones too. */
  public void probe() {
    mix.probe(PROBE_ROUNDS);
  }

  @Override
  public void close() {
    stopped = true;
    Waiting.until("the workload to stop", () -> !thread.isAlive());
  }
}
