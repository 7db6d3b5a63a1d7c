package dev.tidemark.node.leader;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.tracker.PropagatorPosition;
import dev.tidemark.policy.tracker.PropagatorState;
import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.projections.run.BuildRate;
import dev.tidemark.runtime.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How fast each running propagator gains on the head. Its term's lock guards it. */
final class CatchUpRates {
  private static final long SAMPLE_NANOS = MILLISECONDS.toNanos(250);

  private final Clock clock;
  private final Map<String, BuildRate> rates = new HashMap<>();
  private long sampledNanos;

  CatchUpRates(Clock clock) {
    this.clock = clock;
    sampledNanos = clock.nanoTime();
  }

  void sample(Catalog catalog, Function<String, PropagatorPosition> positions, long head) {
    if (clock.nanoTime() - sampledNanos < SAMPLE_NANOS) {
      return;
    }
    sampledNanos = clock.nanoTime();
    rates.keySet().retainAll(catalog.getPropagatorsMap().keySet());
    for (String name : catalog.getPropagatorsMap().keySet()) {
      PropagatorPosition at = positions.apply(name);
      if (at.state() == PropagatorState.LIVE || at.state() == PropagatorState.CATCHING_UP) {
        rates
            .computeIfAbsent(name, first -> new BuildRate(clock, at.position(), head))
            .sample(at.position(), head);
      } else {
        rates.remove(name);
      }
    }
  }

  /** Null unless it runs and is behind. A live consumer is, if it has old events in hand. */
  @Nullable BuildProgress of(String name, PropagatorPosition at, long head) {
    BuildRate rate = rates.get(name);
    boolean behind =
        rate != null
            && (at.state() == PropagatorState.CATCHING_UP
                || (at.state() == PropagatorState.LIVE && rate.isBehind(at.position())));
    return rate != null && behind && at.position() < head ? rate.of(at.position(), head) : null;
  }
}
