package dev.tidemark.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Every delay here is either over already or longer than any test. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SchedulerTest {
  private static final Duration FAR = Duration.ofDays(1);

  private final Scheduler scheduler = new ThreadScheduler();
  private final Clock clock = scheduler.clock();

  @Test
  void dueTasksRunInOrderExceptCancelledOnesAndDespiteAFailure() {
    List<String> ran = new ArrayList<>();
    var allQueued = new CompletableFuture<Void>();
    scheduler.after(0, allQueued::join);
    scheduler.after(0, () -> ran.add("first"));
    scheduler.after(0, () -> ran.add("cancelled")).cancel();
    scheduler.after(
        0,
        () -> {
          throw new IllegalStateException("this test expects this failure");
        });
    scheduler.after(0, () -> ran.add("last"));

    allQueued.complete(null);
    awaitDueTasks();

    assertThat(ran).containsExactly("first", "last");
  }

  @Test
  void failAtFailsTheSameFutureAtItsDeadline() {
    var future = new CompletableFuture<String>();
    var late = new TimeoutException();

    assertThat(scheduler.failAt(future, clock.nanoTime(), () -> late)).isSameAs(future);

    assertThatThrownBy(future::join).cause().isSameAs(late);
  }

  @Test
  void failAtWaitsForTheDeadline() {
    var future =
        scheduler.failAt(
            new CompletableFuture<String>(), clock.deadlineIn(FAR), TimeoutException::new);

    awaitDueTasks();

    assertThat(future.complete("in time")).isTrue();
  }

  @Test
  void failAtCancelsItsTimerOnceTheFutureIsDone() {
    var timerMayGoOn = new CompletableFuture<Void>();
    scheduler.after(0, timerMayGoOn::join);
    var failuresMade = new AtomicInteger();
    var future =
        scheduler.failAt(
            new CompletableFuture<String>(),
            clock.nanoTime(),
            () -> new TimeoutException("number " + failuresMade.incrementAndGet()));

    future.complete("in time");
    timerMayGoOn.complete(null);
    awaitDueTasks();

    assertThat(failuresMade).hasValue(0);
  }

  @Test
  void awaitDoneSaysWhetherTheFutureEndedAndLeavesItAlone() {
    var future = new CompletableFuture<String>();
    assertThat(scheduler.awaitDone(future, Duration.ZERO)).isFalse();
    assertThat(future).isNotDone();

    scheduler.after(0, () -> future.completeExceptionally(new IllegalStateException()));

    assertThat(scheduler.awaitDone(future, FAR)).isTrue();
  }

  @Test
  void aPeriodicTaskWaitsOnePeriodBeforeItsFirstRun() {
    var runs = new AtomicInteger();
    var periodic = new PeriodicTask(NodeThread.SWEEPER, FAR::toNanos, runs::incrementAndGet);

    assertThat(periodic.step()).isEqualTo(FAR.toNanos());
    assertThat(runs).hasValue(0);
    assertThat(periodic.step()).isEqualTo(FAR.toNanos());
    assertThat(runs).hasValue(1);
  }

  @Test
  void aPeriodicTaskRunsAgainAfterAFailure() {
    var runs = new AtomicInteger();
    var thirdRun = new CompletableFuture<String>();
    Runnable task =
        () -> {
          switch (runs.incrementAndGet()) {
            case 1 -> throw new IllegalStateException("this test expects this failure");
            case 2 -> throw new OutOfMemoryError();
            default -> thirdRun.complete(Thread.currentThread().getName());
          }
        };

    try (Loop loop = scheduler.every(NodeThread.MEMBER_POLL, Duration.ZERO, task)) {
      loop.start();
      assertThat(thirdRun.join()).isEqualTo("tidemark-member-poll");
    }
  }

  private void awaitDueTasks() {
    scheduler.await(scheduler.delay(Duration.ZERO));
  }
}
