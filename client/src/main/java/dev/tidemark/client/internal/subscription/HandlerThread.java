package dev.tidemark.client.internal.subscription;

import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A thread on which a subscription's handler runs. Appends that are made on it know their cause.
 */
public final class HandlerThread extends Thread {
  private final Subscriber<?, ?> subscriber;

  /** Only this thread uses it. */
  private @Nullable OnceOnlyAppends appends;

  /** Guards {@link #handling}, so that an interrupt reaches nothing but a handler. */
  private final Object lock = new Object();

  private boolean handling;

  /** A handler, with its event. */
  interface Call {
    void run() throws Exception;
  }

  public HandlerThread(Subscriber<?, ?> subscriber, Runnable body) {
    super(
        body,
        "tidemark-subscription" + (subscriber.name().isEmpty() ? "" : "-" + subscriber.name()));
    this.subscriber = subscriber;
    setDaemon(true);
  }

  /** The named subscription of this log whose handler runs on the current thread, or "". */
  public static String currentSubscription(String log) {
    return Thread.currentThread() instanceof HandlerThread thread
            && thread.subscriber.transport.log.equals(log)
        ? thread.subscriber.name()
        : "";
  }

  /** Whether the current thread is one of this subscriber's. */
  public static boolean isOf(Subscriber<?, ?> subscriber) {
    return Thread.currentThread() instanceof HandlerThread thread
        && thread.subscriber.equals(subscriber);
  }

  static @Nullable OnceOnlyAppends currentAppends(String log) {
    if (!(Thread.currentThread() instanceof HandlerThread thread) || thread.appends == null) {
      return null;
    }
    String own = thread.subscriber.transport.log;
    return own.equals(log) ? thread.appends : thread.appends.across(own, log);
  }

  static HandlerThread current() {
    return (HandlerThread) Thread.currentThread();
  }

  /** Runs a handler on this, the current thread. */
  void handle(@Nullable OnceOnlyAppends once, Call call) throws Exception {
    synchronized (lock) {
      handling = true;
    }
    appends = once;
    try {
      call.run();
    } catch (InterruptedException stopped) {
      throw new ExecutionException(
          "the handler was interrupted, as it is after its timeout", stopped);
    } finally {
      appends = null;
      synchronized (lock) {
        if (!handling) {
          Thread.interrupted();
        }
        handling = false;
      }
    }
  }

  /** Any thread. Interrupts the handler, if one is running. */
  void interruptHandler() {
    synchronized (lock) {
      if (handling) {
        handling = false;
        interrupt();
      }
    }
  }
}
