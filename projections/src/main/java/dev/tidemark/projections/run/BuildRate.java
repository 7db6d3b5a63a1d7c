package dev.tidemark.projections.run;

import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.runtime.Clock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Measures how fast a propagator has gone over the last few seconds. One thread samples, and any
 * thread may read.
 */
public final class BuildRate {
  private static final long SAMPLE_NANOS = TimeUnit.SECONDS.toNanos(2);

  private record Sample(long nanos, long position, long head) {}

  private final Clock clock;
  private volatile Sample older;
  private Sample newer;

  public BuildRate(Clock clock, long position, long head) {
    this.clock = clock;
    newer = new Sample(clock.nanoTime(), position, head);
    older = newer;
  }

  public void sample(long position, long head) {
    long now = clock.nanoTime();
    if (now - newer.nanos() >= SAMPLE_NANOS) {
      older = newer;
      newer = new Sample(now, position, head);
    }
  }

  /** Whether the position is short of where the head was a few seconds ago. */
  public boolean isBehind(long position) {
    Sample from = older;
    return clock.nanoTime() - from.nanos() >= SAMPLE_NANOS && position < from.head();
  }

  public BuildProgress of(long position, long head) {
    Sample from = older;
    long nanos = Math.max(1, clock.nanoTime() - from.nanos());
    long passed = Math.max(0, position - from.position());
    long gained = passed - (head - from.head());
    return new BuildProgress(
        position,
        Math.round(passed * 1e9 / nanos),
        gained <= 0
            ? null
            : Duration.ofNanos(Math.round((double) Math.max(0, head - position) / gained * nanos)));
  }
}
