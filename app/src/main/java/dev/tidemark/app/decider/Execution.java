package dev.tidemark.app.decider;

import dev.tidemark.app.Listener.Outcome;
import dev.tidemark.app.Tidemark;
import dev.tidemark.app.event.UndecodableEventException;
import dev.tidemark.app.internal.EventCodec.Encoded;
import dev.tidemark.client.Append;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.UnknownOutcomeException;
import dev.tidemark.client.UnsatisfiedException;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.PropagatorReport;
import dev.tidemark.v1.Receipt;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Scope;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One command, from its state to its answer.
 *
 * <p>It decides on cached state first. An append proves that state right, or fails. A decision that
 * appends nothing has no such proof, so it is made again on state that has just been read.
 */
final class Execution<C, S> {
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final Set<Reason> OUTDATED =
      Set.of(
          Reason.CONFLICT, Reason.CONDITION_FAILED, Reason.NOT_INTACT, Reason.POSITION_PAST_HEAD);

  /** The server looks for a repeat before it refuses an append for any of these. */
  private static final Set<Reason> NO_REPEAT =
      Set.of(Reason.CONFLICT, Reason.STREAM_DELETED, Reason.PROPAGATOR_DOWN, Reason.DISK_FULL);

  /** A written append's receipt, and the exception that it came in if it is unsatisfied. */
  private record Answer(Receipt receipt, @Nullable UnsatisfiedException unsatisfied) {}

  private final Tidemark tidemark;
  private final Tracer tracer;
  private final States<C, S> states;
  private final Rules<C, S> rules;
  private final C command;
  private final Boundary boundary;
  private final CommandAppend appends;
  private final long startNanos = System.nanoTime();
  private KnownState<S> known;
  private boolean fresh;
  private int conflicts;

  Execution(Tidemark tidemark, States<C, S> states, CommandOptions options, C command) {
    this.tidemark = tidemark;
    this.states = states;
    this.command = command;
    tracer = tidemark.openTelemetry().getTracer("dev.tidemark");
    rules = states.rules;
    boundary = rules.boundaryOf(command);
    appends = new CommandAppend(states.client.logName(), rules, boundary, options);
    known = states.cached(boundary);
  }

  Result<S> run() {
    Span span = tracer.spanBuilder("execute " + command.getClass().getSimpleName()).startSpan();
    Outcome outcome = Outcome.FAILED;
    try (Scope unused = span.makeCurrent()) {
      Result<S> result = execute();
      outcome =
          result
              .receipt()
              .map(receipt -> receipt.repeated() ? Outcome.REPEATED : Outcome.WRITTEN)
              .orElse(Outcome.UNCHANGED);
      return result;
    } catch (CommandRejectedException rejected) {
      outcome = Outcome.REJECTED;
      throw rejected;
    } catch (RuntimeException failure) {
      outcome =
          failure instanceof UnsatisfiedCommandException
              ? Outcome.UNSATISFIED
              : failure instanceof UnknownOutcomeException ? Outcome.UNKNOWN : Outcome.FAILED;
      span.setStatus(StatusCode.ERROR).recordException(failure);
      throw failure;
    } finally {
      span.setAttribute("tidemark.outcome", outcome.name()).end();
      tidemark
          .listener()
          .commandEnded(
              rules.name, outcome, conflicts, Duration.ofNanos(System.nanoTime() - startNanos));
    }
  }

  private Result<S> execute() {
    // State is kept with the id of its log, which only a read tells.
    Result<S> result = known.logId().isEmpty() ? null : attempt();
    while (result == null) {
      try {
        refresh();
      } catch (RejectedException rejected) {
        return repeatOrThrow(rejected, Reason.STREAM_DELETED);
      }
      result = attempt();
    }
    return result;
  }

  /** Null if it must be tried again on fresh state. */
  private @Nullable Result<S> attempt() {
    Decision<?> decision;
    var events = new ArrayList<Encoded>();
    S next = known.state();
    try {
      decision = rules.decider.decide(command, next);
      for (Object event : decision.events) {
        Encoded encoded = rules.codec.encode(event);
        events.add(encoded);
        next = boundary.includes(encoded.event().tags()) ? rules.decider.evolve(next, event) : next;
      }
    } catch (RuntimeException thrown) {
      return unlessRepeated(
          () -> {
            throw thrown;
          });
    }
    String rejection = decision.rejection;
    if (rejection != null) {
      return unlessRepeated(
          () -> {
            throw new CommandRejectedException(rejection);
          });
    }
    return decision.events.isEmpty()
        ? unlessRepeated(() -> new Result<>(known.state(), null, List.of()))
        : append(decision, events, next);
  }

  /**
   * Ends without an append, unless the state is not fresh or the command turns out to be written.
   */
  private @Nullable Result<S> unlessRepeated(Supplier<Result<S>> ending) {
    if (!fresh) {
      return null;
    }
    Result<S> repeat = appends.hasCommandId() ? findRepeat() : null;
    return repeat != null ? repeat : ending.get();
  }

  private @Nullable Result<S> append(Decision<?> decision, List<Encoded> events, S next) {
    Answer answer;
    try {
      answer = send(span -> appends.of(decision, events, known, span));
    } catch (RejectedException rejected) {
      return afterRefusal(rejected);
    }
    Receipt receipt = answer.receipt();
    if (receipt.getReplayed() && appends.hasCommandId()) {
      return repeated(answer);
    }
    long revision = boundary.isStream() ? receipt.getRevisions(0) : -1;
    known =
        states.keep(
            boundary,
            new KnownState<>(
                next,
                known.logId(),
                receipt.getPosition(),
                revision,
                known.sinceSnapshot() + events.size()));
    return result(answer, false);
  }

  private @Nullable Result<S> afterRefusal(RejectedException rejected) {
    if (OUTDATED.contains(rejected.reason())) {
      backOff();
      return null;
    }
    // The command may be written, and have been decided otherwise this time.
    return repeatOrThrow(rejected, Reason.PARTIAL_REPEAT);
  }

  private Result<S> repeatOrThrow(RejectedException rejected, Reason hidesRepeat) {
    Result<S> repeat =
        rejected.reason() == hidesRepeat && appends.hasCommandId() ? findRepeat() : null;
    if (repeat == null) {
      throw rejected;
    }
    return repeat;
  }

  /**
   * The first conflict only shows that the cache was outdated. Later ones are races, which a random
   * pause thins out.
   */
  private void backOff() {
    if (++conflicts == 1) {
      return;
    } else if (System.nanoTime() - startNanos > PATIENCE_NANOS && conflicts > 3) {
      throw new ContentionException(boundary, conflicts);
    }
    LockSupport.parkNanos(
        ThreadLocalRandom.current()
            .nextLong(TimeUnit.MILLISECONDS.toNanos(1L << Math.min(conflicts, 6))));
  }

  private @Nullable Result<S> findRepeat() {
    Answer answer;
    try {
      answer = send(span -> appends.probe());
    } catch (RejectedException rejected) {
      if (!NO_REPEAT.contains(rejected.reason())) {
        throw rejected;
      }
      return null;
    }
    return repeated(answer);
  }

  /** The caller must learn that the command is written, even if its state cannot be read. */
  private Result<S> repeated(Answer answer) {
    try {
      refresh();
    } catch (TidemarkException | UndecodableEventException unreadable) {
      if (unreadable instanceof RejectedException rejected
          && rejected.reason() == Reason.STREAM_DELETED) {
        known = states.empty();
      }
    }
    return result(answer, true);
  }

  private Answer send(Function<SpanContext, Append> append) {
    var spans = new AppendSpans(tracer, boundary.stream);
    Answer answer;
    try {
      answer = new Answer(states.client.append(append.apply(spans.context())), null);
    } catch (UnsatisfiedException unsatisfied) {
      answer = new Answer(unsatisfied.receipt(), unsatisfied);
    } catch (RuntimeException failure) {
      spans.refused(failure);
      throw failure;
    }
    spans.written(answer.receipt());
    return answer;
  }

  private Result<S> result(Answer answer, boolean repeated) {
    Receipt given = answer.receipt();
    var passed = new ArrayList<String>();
    var behind = new ArrayList<String>();
    for (PropagatorReport report : given.getPropagatorsList()) {
      if (!report.getExempt()) {
        (report.getPassed() ? passed : behind).add(report.getName());
      }
    }
    var receipt =
        new CommandReceipt(
            given.getPosition(),
            appends.correlationId(),
            repeated,
            AppendSpans.toDuration(given.getWaited()),
            List.copyOf(passed),
            List.copyOf(behind));
    UnsatisfiedException unsatisfied = answer.unsatisfied();
    if (unsatisfied != null) {
      throw new UnsatisfiedCommandException(receipt, unsatisfied);
    }
    return new Result<>(known.state(), receipt, given.getRowsList());
  }

  private void refresh() {
    known = states.refresh(boundary, known);
    fresh = true;
  }
}
