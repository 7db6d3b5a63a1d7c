package dev.tidemark.client.internal.append;

import dev.tidemark.client.internal.transport.AttemptFailure;
import dev.tidemark.client.internal.transport.Endpoint;
import dev.tidemark.client.internal.transport.Transport;
import dev.tidemark.v1.Receipt;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Sends appends, and repeats each until it has an outcome. Owned by the I/O thread.
 *
 * <p>An append is in one place at a time: {@code unsent}, a {@link PipelineStream}, or {@code
 * delayed}. It ends when it is written, is refused for good, meets its deadline or is given up.
 */
final class AppendPipeline implements Transport.Operation {
  private final Transport transport;
  private final AppendMemoryLimits limits;
  private final BiConsumer<PendingAppend, Receipt> onUnsatisfied;
  private final Deque<PendingAppend> unsent = new ArrayDeque<>();
  private final Queue<PendingAppend> delayed =
      new PriorityQueue<>((a, b) -> Long.signum(a.retryNanos - b.retryNanos));
  private final List<PipelineStream> pipes = new ArrayList<>();

  /** The pipe that takes new appends. The others only wait for answers. */
  private @Nullable PipelineStream open;

  private @Nullable AttemptFailure lastBreak;
  private int breaks;
  private boolean backingOff;
  private boolean wakeScheduled;

  /** No append's deadline is earlier, so most ticks look at none of them. */
  private long sweepNanos = System.nanoTime();

  AppendPipeline(
      Transport transport,
      AppendMemoryLimits limits,
      BiConsumer<PendingAppend, Receipt> onUnsatisfied) {
    this.transport = transport;
    this.limits = limits;
    this.onUnsatisfied = onUnsatisfied;
  }

  /** Takes all that callers have submitted, so concurrent appends share a request. */
  @Override
  public void start() {
    takeSubmitted();
    send();
  }

  private void takeSubmitted() {
    for (PendingAppend next = limits.poll(); next != null; next = limits.poll()) {
      AttemptFailure refusal = limits.charge(next);
      if (refusal != null) {
        settle(next, null, next.outcomeOf(refusal));
        continue;
      }
      unsent.add(next);
      if (next.deadlineNanos - sweepNanos < 0) {
        sweepNanos = next.deadlineNanos;
      }
    }
  }

  void send() {
    if (unsent.isEmpty() || backingOff || transport.isClosed()) {
      return;
    }
    Endpoint endpoint = transport.nodes.current();
    if (open == null || open.endpoint != endpoint) {
      retireOpen();
      try {
        open = new PipelineStream(this, endpoint);
      } catch (RuntimeException | LinkageError thrown) {
        String why = Transport.notStarted(thrown);
        transport.nodes.failed(endpoint, AttemptFailure.unavailable(why));
        take(unsent, pending -> true).forEach(p -> settle(p, null, p.unknown(why)));
        return;
      }
      pipes.add(open);
    }
    open.send(unsent);
  }

  private void retireOpen() {
    PipelineStream old = open;
    open = null;
    if (old != null) {
      old.retire();
    }
  }

  void freeRoom(PendingAppend pending) {
    limits.freeRoom(pending);
  }

  void leaderIsElsewhere() {
    transport.nodes.askForLeader();
  }

  void written(PendingAppend pending, Receipt receipt) {
    transport.api.markInDoubt(pending.append);
    breaks = 0;
    lastBreak = null;
    if (receipt.getOutcome() == Receipt.Outcome.UNSATISFIED) {
      limits.release(pending);
      onUnsatisfied.accept(pending, receipt);
    } else {
      settle(pending, receipt, null);
    }
  }

  /** The server answered one append with an error. */
  void failed(PipelineStream pipe, PendingAppend pending, AttemptFailure failure) {
    long now = System.nanoTime();
    if (failure.isUnknown()) {
      pending.inDoubt = true;
      if (pipe == open) {
        transport.nodes.failed(pipe.endpoint, failure);
        retireOpen(); // A node that is stopping waits for its streams to end.
      }
    }
    pending.lastFailure = failure;
    pending.retryNanos = now + failure.retryDelayNanos(pending.failures++);
    if (!failure.isWorthRepeating() || pending.retryNanos - pending.deadlineNanos >= 0) {
      settle(pending, null, pending.outcomeOf(failure));
      return;
    }
    delayed.add(pending);
    if (!wakeScheduled) {
      // Others that fall due later are sent by the tick.
      wakeScheduled = true;
      transport.ioThread.schedule(pending.retryNanos - now, this::wake);
    }
  }

  private void wake() {
    wakeScheduled = false;
    sendDue(System.nanoTime());
  }

  private void sendDue(long now) {
    while (!delayed.isEmpty() && delayed.element().retryNanos - now <= 0) {
      unsent.add(delayed.remove());
    }
    send();
  }

  /**
   * A stream ended. Unless it never began, it may have committed any append that it had not
   * answered.
   */
  void ended(PipelineStream pipe, AttemptFailure failure, List<PendingAppend> lost) {
    pipes.remove(pipe);
    for (int i = lost.size() - 1; i >= 0; i--) {
      PendingAppend pending = lost.get(i);
      pending.inDoubt |= !failure.wasRefusedUnread();
      pending.lastFailure = null;
      unsent.addFirst(pending);
    }
    if (pipe != open) {
      transport.ioThread.execute(this::send);
      return;
    }
    open = null;
    lastBreak = failure;
    transport.nodes.failed(pipe.endpoint, failure);
    if (!failure.isWorthRepeating()) {
      var refusal = AttemptFailure.of(failure.error().toBuilder().setProvisional(true).build());
      take(unsent, pending -> true).forEach(p -> settle(p, null, p.outcomeOf(refusal)));
    }
    backingOff = true;
    transport.ioThread.schedule(
        failure.retryDelayNanos(breaks++),
        () -> {
          backingOff = false;
          send();
        });
  }

  @Override
  public void tick(long now) {
    if (now - sweepNanos >= 0) {
      sweepNanos = now + transport.deadlineNanos;
      for (PendingAppend pending : takeAll(pending -> isLate(pending, now))) {
        AttemptFailure last = pending.lastFailure != null ? pending.lastFailure : lastBreak;
        String why = last == null ? "" : " (" + last.message() + ")";
        settle(
            pending,
            null,
            last != null && last.isOverloaded()
                ? pending.outcomeOf(last)
                : pending.unknown("no answer within the deadline" + why));
      }
    }
    sendDue(now);
    if (open != null
        && (open.endpoint != transport.nodes.current()
            || (unsent.isEmpty() && transport.isIdleSince(open.usedNanos, now)))) {
      retireOpen();
    }
  }

  private boolean isLate(PendingAppend pending, long now) {
    if (pending.deadlineNanos - now <= 0) {
      return true;
    }
    if (pending.deadlineNanos - sweepNanos < 0) {
      sweepNanos = pending.deadlineNanos;
    }
    return false;
  }

  @Override
  public void giveUp(String why) {
    takeSubmitted();
    takeAll(pending -> true).forEach(pending -> settle(pending, null, pending.unknown(why)));
  }

  private List<PendingAppend> takeAll(Predicate<PendingAppend> which) {
    List<PendingAppend> taken = take(unsent, which);
    taken.addAll(take(delayed, which));
    for (PipelineStream pipe : List.copyOf(pipes)) {
      for (PendingAppend sent : take(pipe.unanswered(), which)) {
        sent.inDoubt = true;
        taken.add(sent);
      }
      pipe.endIfDrained();
    }
    return taken;
  }

  private static List<PendingAppend> take(
      Collection<PendingAppend> from, Predicate<PendingAppend> which) {
    var taken = new ArrayList<PendingAppend>();
    from.removeIf(pending -> which.test(pending) && taken.add(pending));
    return taken;
  }

  private void settle(PendingAppend pending, @Nullable Receipt receipt, @Nullable Throwable error) {
    limits.release(pending);
    pending.settle(receipt, error);
  }
}
