package dev.tidemark.it.faults.inject;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ScheduleTest {
  private static final List<Fault> ALL = List.of(Fault.values());

  /** The kinds that can make a node forget what it has promised. */
  private static final Set<Fault> LOSE_DATA =
      EnumSet.of(
          Fault.POWER_CUT,
          Fault.POWER_CUT_ALL,
          Fault.FULL_DISK,
          Fault.FLIP_SEGMENT,
          Fault.FLIP_RAFT_LOG,
          Fault.WIPE,
          Fault.WIPE_IN_OUTAGE,
          Fault.CRASH_IN_SNAPSHOT,
          Fault.CRASH_IN_TRANSFER,
          Fault.LOSE_MAJORITY,
          Fault.REJOIN,
          Fault.CRASH_IN_MEMBERSHIP,
          Fault.CRASH_IN_MOVE);

  /** Beside any of these, a wrong clock would not be in a minority. */
  private static final Set<Fault> RULE_OUT_A_WRONG_CLOCK =
      EnumSet.of(Fault.CLOCK_AHEAD, Fault.CLOCK_BEHIND, Fault.REJOIN, Fault.CRASH_IN_MEMBERSHIP);

  @Test
  void noRoundLosesDataOnTwoNodesOrMakesHalfTheClocksWrong() {
    for (List<Fault> round : rounds(1, ALL, 6, 5000)) {
      assertThat(round).filteredOn(LOSE_DATA::contains).hasSizeLessThan(2);
      assertThat(round).filteredOn(RULE_OUT_A_WRONG_CLOCK::contains).hasSizeLessThan(2);
    }
  }

  @Test
  void mostFaultsComeTogetherSomeComeAloneAndEveryKindComes() {
    for (int seed = 0; seed < 50; seed++) {
      List<List<Fault>> rounds = rounds(seed, ALL, 4, ALL.size());
      List<Fault> faults = rounds.stream().flatMap(List::stream).toList();
      long alone = rounds.stream().filter(round -> round.size() == 1).count();

      assertThat(faults).containsAll(ALL);
      assertThat(alone).isBetween(1L, faults.size() / 3L);
      assertThat(rounds).allMatch(round -> round.size() <= 4);
    }
  }

  @Test
  void faultsComeOneAtATimeIfAskedOrIfTheyShareAnArea() {
    assertThat(rounds(1, ALL, 1, 100)).allMatch(round -> round.size() == 1);
    assertThat(rounds(1, List.of(Fault.KILL, Fault.KILL_ALL, Fault.PAUSE), 4, 100))
        .allMatch(round -> round.size() == 1);
  }

  @Test
  void theSeedFixesTheRounds() {
    assertThat(rounds(7, ALL, 4, 100))
        .isEqualTo(rounds(7, ALL, 4, 100))
        .isNotEqualTo(rounds(8, ALL, 4, 100));
  }

  private static List<List<Fault>> rounds(long seed, List<Fault> kinds, int overlap, int count) {
    return Stream.generate(new Schedule(kinds, overlap, new Random(seed))::nextRound)
        .limit(count)
        .toList();
  }
}
