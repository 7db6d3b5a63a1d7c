package dev.tidemark.cluster.ratis.internals;

import static dev.tidemark.cluster.ratis.internals.RatisInternals.field;
import static dev.tidemark.cluster.ratis.internals.RatisInternals.read;
import static dev.tidemark.cluster.ratis.internals.RatisInternals.type;

import java.lang.reflect.Field;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.util.AwaitForSignal;
import org.apache.ratis.util.JvmPauseMonitor;

/**
 * Spares an idle log the wake-ups that Ratis's threads make by themselves. Call it once Ratis has
 * started.
 */
public final class RatisWakeUps {
  private static final Field STATE = field(type("RaftServerImpl"), "state");
  private static final Field UPDATER = field(type("ServerState"), "stateMachineUpdater");
  private static final Field SIGNAL = field(type("StateMachineUpdater"), "awaitForSignal");
  private static final Field PAUSE_MONITOR = field(type("RaftServerProxy"), "pauseMonitor");

  private RatisWakeUps() {}

  /**
   * The thread that applies entries misses a signal that comes just before its wait, and so looks
   * again every 100 ms. This gives it a signal that cannot be missed.
   */
  public static void keepSignals(RaftServer.Division division) {
    Object updater = ((Supplier<?>) read(UPDATER, read(STATE, division))).get();
    var lossy = (AwaitForSignal) read(SIGNAL, updater);
    try {
      SIGNAL.set(updater, new KeptSignal());
    } catch (IllegalAccessException e) {
      throw RatisInternals.changed(e);
    }
    lossy.signal();
  }

  /**
   * It has a leader resign after a pause of the process, which the other nodes' election does too.
   */
  public static void stopPauseMonitor(RaftServer server) {
    ((JvmPauseMonitor) read(PAUSE_MONITOR, server)).stop();
  }

  private static final class KeptSignal extends AwaitForSignal {
    private static final int LONGER = 20;

    private final Semaphore signals = new Semaphore(0);

    KeptSignal() {
      super("apply");
    }

    @Override
    public boolean await(long time, TimeUnit unit) throws InterruptedException {
      boolean signalled = signals.tryAcquire(LONGER * time, unit);
      signals.drainPermits();
      return signalled;
    }

    @Override
    public void signal() {
      signals.release();
    }
  }
}
