package dev.tidemark.cluster.member;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ClusterTimeTest {
  private static final long SECOND = TimeUnit.SECONDS.toMicros(1);
  private static final long YEAR = TimeUnit.DAYS.toMicros(365);

  /** The true time when the monotonic clock reads 0. */
  private static final long START = 50 * YEAR;

  private long monotonic;
  private long ownError;
  private final ClusterTime time =
      new ClusterTime(() -> START + monotonic + ownError, () -> monotonic);

  private long error() {
    return time.agreedMicros().orElseThrow() - (START + monotonic);
  }

  @Property(tries = 200, seed = "12")
  void noMinorityMovesItWhoeverIsSilentAndWhenEverItsClocksJump(@ForAll long seed) {
    var random = new Random(seed);
    int voters = 3 + random.nextInt(5);
    ownError = 0;
    time.compare(IntStream.range(0, voters).mapToLong(voter -> START).toArray(), voters, 0);
    for (int round = 0; round < 50; round++) {
      long[] errors = random.longs(voters, -SECOND / 2, SECOND / 2).toArray();
      for (int wrong = 0; wrong < (voters - 1) / 2; wrong++) {
        errors[random.nextInt(voters)] = random.nextLong(-YEAR, YEAR) >> random.nextInt(24);
      }
      ownError = errors[0];
      assertThat(error()).isBetween(-3 * SECOND, 3 * SECOND);

      long[] heard =
          IntStream.range(0, voters)
              .filter(voter -> voter == 0 || random.nextInt(3) > 0)
              .mapToLong(voter -> START + errors[voter])
              .toArray();
      time.compare(heard, voters, 0);
      monotonic += random.nextLong(100 * SECOND);
      assertThat(error()).isBetween(-3 * SECOND, 3 * SECOND);
    }
  }

  @Test
  void knowsNoTimeUntilAMajorityHasAnswered() {
    time.compare(new long[] {START, START}, 5, START);

    assertThat(time.agreedMicros()).isEmpty();
    assertThat(time.skewMicros()).isEmpty();
    assertThat(time.bestGuessMicros()).isEqualTo(START);
  }

  @Test
  void startsFromTheEarliestClockThatIsNotBeforeTheLastCommit() {
    long lastCommit = START - TimeUnit.DAYS.toMicros(2);
    for (long wrong : new long[] {YEAR, -YEAR}) {
      var started = new ClusterTime(() -> START + wrong, () -> 0);
      long[] offsets = {START + wrong, START};

      started.compare(offsets, 3, ClusterTime.likeliestOffset(offsets, lastCommit));

      assertThat(started.agreedMicros()).hasValue(START);
      assertThat(started.skewMicros()).hasValue(wrong);
    }
  }

  @Test
  void followsAMajorityThatHasBeenCorrected() {
    time.compare(new long[] {START, START + YEAR, START + YEAR}, 3, 0);
    assertThat(error()).isEqualTo(YEAR);

    time.compare(new long[] {START, START, START + YEAR}, 3, 0);
    assertThat(error()).isZero();
  }

  @Test
  void aLoneVoterIsItsOwnMajorityUntilOthersJoin() {
    time.followOwnClock();
    ownError = YEAR;
    assertThat(error()).isEqualTo(YEAR);

    time.compare(new long[] {START + YEAR}, 3, 0);
    assertThat(error()).isZero();
  }

  @Test
  void anotherLogTakesTheTimeOfDefaultOnceThatHasOne() {
    ownError = -20 * SECOND;
    var ofDefault = new ClusterTime(() -> START + monotonic + ownError, () -> monotonic);
    time.deferTo(ofDefault);
    time.compare(new long[] {START + ownError, START}, 3, START + ownError);
    assertThat(error()).isEqualTo(ownError);

    ofDefault.compare(new long[] {START + ownError, START, START}, 3, START + ownError);

    assertThat(error()).isZero();
  }
}
