package dev.tidemark.cluster.member;

import dev.tidemark.cluster.ledger.CommitClock;
import dev.tidemark.runtime.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The time of day on which a majority of the voters' clocks agree. Between two comparisons it runs
 * on this node's monotonic clock, which setting the wall clock does not move.
 *
 * <p>Times are in microseconds since 1970. A clock's <i>offset</i> is its time less this node's
 * monotonic clock, so readings that were taken at different moments can be compared.
 */
public final class ClusterTime {
  /** A clock that is further than this from the cluster's time is skewed, and is not used. */
  static final Duration MAX_SKEW = Duration.ofSeconds(2);

  /**
   * @param alone this node is the only voter, so the cluster's time is always its wall clock's
   */
  private record Agreement(long offset, boolean alone) {}

  private final LongSupplier wallMicros;
  private final LongSupplier monotonicMicros;
  private final CompletableFuture<Void> firstAgreement = new CompletableFuture<>();
  private volatile @Nullable Agreement agreement;
  private volatile @Nullable ClusterTime ofDefault;

  ClusterTime(LongSupplier wallMicros, LongSupplier monotonicMicros) {
    this.wallMicros = wallMicros;
    this.monotonicMicros = monotonicMicros;
  }

  public ClusterTime(Clock clock) {
    this(clock::wallMicros, () -> TimeUnit.NANOSECONDS.toMicros(clock.nanoTime()));
  }

  /**
   * For a log other than "default", whose few voters may not be able to tell whose clock is wrong.
   * Its own comparisons then count only until this node has the time of "default".
   */
  public void deferTo(ClusterTime wider) {
    ofDefault = wider;
    wider.onFirstAgreement(() -> firstAgreement.complete(null));
  }

  private @Nullable Agreement inForce() {
    ClusterTime wider = ofDefault;
    Agreement agreed = wider == null ? null : wider.agreement;
    return agreed != null ? agreed : agreement;
  }

  /** Runs the action once {@link #agreedMicros} has a value. The action must not block. */
  public void onFirstAgreement(Runnable action) {
    var unused = firstAgreement.thenRun(action);
  }

  static boolean isSkewed(long skewMicros) {
    return Math.abs(skewMicros) > TimeUnit.MICROSECONDS.convert(MAX_SKEW);
  }

  /** Empty until this node has heard from a majority of the voters since it started. */
  public OptionalLong agreedMicros() {
    Agreement agreed = inForce();
    if (agreed == null) {
      return OptionalLong.empty();
    }
    long own = wallMicros.getAsLong();
    long theirs = monotonicMicros.getAsLong() + agreed.offset();
    // A sound clock of its own is more exact than one that was read over the network.
    return OptionalLong.of(agreed.alone() || !isSkewed(own - theirs) ? own : theirs);
  }

  /** The agreed time or, if there is none, this node's own. For work that needs no quorum. */
  public long bestGuessMicros() {
    return agreedMicros().orElseGet(wallMicros);
  }

  /** How far this node's clock is ahead of the cluster's time. */
  public OptionalLong skewMicros() {
    Agreement agreed = inForce();
    return agreed == null
        ? OptionalLong.empty()
        : OptionalLong.of(agreed.alone() ? 0 : ownOffset() - agreed.offset());
  }

  long wallMicros() {
    return wallMicros.getAsLong();
  }

  long monotonicMicros() {
    return monotonicMicros.getAsLong();
  }

  long ownOffset() {
    return wallMicros.getAsLong() - monotonicMicros.getAsLong();
  }

  /**
   * Chooses among clocks when only the time of the last commit is known. A clock that is before
   * that time is wrong. Of the others the earliest is the safest, since it expires the fewest
   * events.
   */
  static long likeliestOffset(long[] offsets, long lastCommitOffset) {
    return Arrays.stream(offsets)
        .filter(offset -> !CommitClock.isAhead(lastCommitOffset, offset))
        .min()
        .orElse(lastCommitOffset);
  }

  void followOwnClock() {
    agreement = new Agreement(ownOffset(), true);
    firstAgreement.complete(null);
  }

  /**
   * Takes one comparison of the voters' clocks. A majority of them read at least {@code earliest},
   * and a majority at most {@code latest}, so a minority can put neither outside the range of the
   * others. Within those bounds the time runs on as it was. When all of an odd number answer, both
   * bounds are the median.
   *
   * @param offsets of the voters that answered
   * @param firstGuess the offset to start from, if there has been no agreement yet
   */
  void compare(long[] offsets, int voters, long firstGuess) {
    int majority = voters / 2 + 1;
    Agreement before = agreement;
    long guess = before == null ? firstGuess : before.offset();
    if (offsets.length >= majority) {
      long[] sorted = Arrays.stream(offsets).sorted().toArray();
      long earliest = sorted[sorted.length - majority];
      long latest = sorted[majority - 1];
      agreement = new Agreement(Math.max(earliest, Math.min(latest, guess)), false);
      firstAgreement.complete(null);
    } else if (before != null) {
      agreement = new Agreement(guess, false);
    }
  }
}
