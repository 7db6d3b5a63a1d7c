package dev.tidemark.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A lost wake-up shows as a test that never ends, which the timeout turns into a failure. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LoopTest {
  private final Body body = new Body();
  private final Loop loop = scheduler().loop(NodeThread.SWEEPER, "test", body);

  Scheduler scheduler() {
    return new ThreadScheduler();
  }

  @AfterEach
  void close() {
    loop.close();
  }

  @Test
  void aWakeDuringAStepCausesAnotherStep() throws InterruptedException {
    var mayReturn = new CompletableFuture<Void>();
    body.work = mayReturn::join;
    loop.start();
    body.stepsBegun.acquire();

    loop.wake();
    mayReturn.complete(null);

    body.stepsBegun.acquire();
    loop.close();
    assertThat(body.steps).hasValue(2);
  }

  @Test
  void noWakeIsLostWhereverItMeetsTheLoop() throws InterruptedException {
    loop.start();
    body.stepsBegun.acquire();

    for (int i = 0; i < 2000; i++) {
      loop.wake();
      body.stepsBegun.acquire();
    }

    assertThat(body.steps).hasValue(2001);
  }

  @Test
  void aWakeEndsATimedSleep() throws InterruptedException {
    body.sleepNanos = Long.MAX_VALUE / 2;
    loop.start();
    body.stepsBegun.acquire();

    loop.wake();

    body.stepsBegun.acquire();
    assertThat(body.steps).hasValue(2);
  }

  @Test
  void aLoopThatIsStoppedBeforeItsStartNeverRuns() {
    loop.stop();
    assertThat(loop.ended()).isCompleted();

    loop.start();
    loop.close();

    assertThat(body.steps).hasValue(0);
    assertThat(body.ends).hasValue(0);
  }

  @Test
  void closingWakesTheLoopAndWaitsForItsEnd() throws InterruptedException {
    loop.start();
    body.stepsBegun.acquire();

    loop.close();

    assertThat(loop.ended()).isCompleted();
    assertThat(body.steps).hasValue(1);
    assertThat(body.ends).hasValue(1);
  }

  @Test
  void aStepMayCloseItsOwnLoop() {
    body.sleepNanos = Loop.AT_ONCE;
    body.work = loop::close;

    loop.start();

    loop.ended().join();
    assertThat(body.steps).hasValue(1);
  }

  @Test
  void theEndRunsAfterAStepThrows() {
    var failure = new IllegalStateException("broken");
    var uncaught = new CompletableFuture<Throwable>();
    body.sleepNanos = Loop.AT_ONCE;
    body.work =
        () -> {
          Thread.currentThread().setUncaughtExceptionHandler((thread, e) -> uncaught.complete(e));
          throw failure;
        };

    loop.start();

    assertThat(uncaught.join()).isSameAs(failure);
    assertThat(loop.ended()).isCompleted();
    assertThat(body.steps).hasValue(1);
    assertThat(body.ends).hasValue(1);
  }

  private static final class Body implements Loop.Body {
    final AtomicInteger steps = new AtomicInteger();
    final AtomicInteger ends = new AtomicInteger();
    final Semaphore stepsBegun = new Semaphore(0);
    Runnable work = () -> {};
    long sleepNanos = Loop.UNTIL_WOKEN;

    @Override
    public long step() {
      steps.incrementAndGet();
      stepsBegun.release();
      work.run();
      return sleepNanos;
    }

    @Override
    public void end() {
      ends.incrementAndGet();
    }
  }
}
