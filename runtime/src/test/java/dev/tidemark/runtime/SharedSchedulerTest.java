package dev.tidemark.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** Its loops pass the tests of any loop, and no loop or worker can hold up another. */
class SharedSchedulerTest extends LoopTest {
  private static final SharedScheduler SHARED = new SharedScheduler(new ThreadScheduler());

  @Override
  Scheduler scheduler() {
    return SHARED;
  }

  @Test
  void loopsThatBlockLeaveTheOthersTheirSteps() throws InterruptedException {
    var mayGoOn = new CompletableFuture<Void>();
    var blocked = new Semaphore(0);
    var steps = new Semaphore(0);
    var loops = new ArrayList<Loop>();
    for (int i = 0; i < 10; i++) {
      loops.add(
          SHARED.every(
              NodeThread.SWEEPER,
              Duration.ofMillis(20),
              () -> {
                blocked.release();
                mayGoOn.join();
              }));
    }
    loops.add(SHARED.every(NodeThread.SWEEPER, Duration.ofMillis(20), steps::release));
    loops.forEach(Loop::start);

    blocked.acquire(10);
    steps.drainPermits();
    steps.acquire(3);

    mayGoOn.complete(null);
    loops.forEach(Loop::close);
    assertThat(loops).allMatch(loop -> loop.ended().isDone());
  }

  @Test
  void aFullWorkerRefusesTasksKeepsItsOrderAndHoldsUpNoOther() {
    var mayGoOn = new CompletableFuture<Void>();
    var ran = new ArrayList<Integer>();
    Worker full = SHARED.worker(NodeThread.SPOOL);
    full.execute(mayGoOn::join);
    full.execute(() -> ran.add(1));
    full.execute(() -> ran.add(2));

    assertThatThrownBy(() -> full.execute(() -> ran.add(3)))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(SHARED.worker(NodeThread.SPOOL).supply(() -> "done").join()).isEqualTo("done");

    mayGoOn.complete(null);
    full.close();
    assertThat(ran).containsExactly(1, 2);
  }
}
