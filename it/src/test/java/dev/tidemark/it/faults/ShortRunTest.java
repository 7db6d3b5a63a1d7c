package dev.tidemark.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.it.faults.history.AppendAnswer;
import dev.tidemark.it.faults.history.FinalLog;
import dev.tidemark.it.faults.inject.Fault;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The harness itself, on the faults that need no root. */
@Tag("long")
@Tag("busy")
class ShortRunTest {
  @Test
  void removalAndLocalWritesOutlastCrashes(@TempDir Path parent) throws IOException {
    var output = new StringWriter();
    var run =
        new RemovalRun(
            new Plan(1, Duration.ZERO, 1, List.of(), 1, Plan.SEGMENT_SIZE, false, true, parent),
            new PrintWriter(output));

    assertThat(run.run()).as(output::toString).isTrue();

    assertThat(run.crashesInRewrites).as(output::toString).isPositive();
  }

  @Test
  void theArchiveOutlastsOutagesAndCrashes(@TempDir Path parent) throws IOException {
    var output = new StringWriter();
    var run =
        new ArchiveRun(
            new Plan(1, Duration.ZERO, 1, List.of(), 1, Plan.SEGMENT_SIZE, false, true, parent),
            new PrintWriter(output));
    assertThat(run.run()).as(output::toString).isTrue();
    assertThat(run.faultsInUploads).as(output::toString).isPositive();
  }

  @Test
  void everyGuaranteeHolds() throws IOException {
    var parent = Files.createTempDirectory("tidemark-short-run-");
    var faults =
        List.of(
            Fault.KILL,
            Fault.KILL_ALL,
            Fault.PAUSE,
            Fault.PARTITION,
            Fault.SLOW_LINK,
            Fault.DEAD_LINK,
            Fault.CLOCK_AHEAD,
            Fault.MEMBER_CRASH,
            Fault.FLIP_SEGMENT,
            Fault.WIPE,
            Fault.CONSUMER_CRASH,
            Fault.REPLACEMENT,
            Fault.FILTER_CHANGE,
            Fault.SINK_KILL,
            Fault.CRASH_IN_SWITCH);
    var output = new StringWriter();
    var run =
        new FaultRun(
            new Plan(
                1, Duration.ofSeconds(40), 100, faults, Plan.OVERLAP, "64KiB", false, true, parent),
            new PrintWriter(output));

    assertThat(run.run()).as(output::toString).isTrue();

    assertThat(parent).isEmptyDirectory();
    Files.delete(parent);
    assertThat(run.history.faults).isNotEmpty();
    assertThat(run.history.overlappingFaults() * 3)
        .isGreaterThanOrEqualTo(run.history.faults.size());
    assertThat(run.history.parked).isNotEmpty();
    assertThat(run.history.calls.stream().map(call -> call.answer().outcome()).distinct())
        .contains(
            AppendAnswer.Outcome.COMMITTED,
            AppendAnswer.Outcome.SATISFIED,
            AppendAnswer.Outcome.UNSATISFIED,
            AppendAnswer.Outcome.REJECTED);
    assertThat(new FinalLog(run.history).entries).anyMatch(entry -> entry.cause() != null);
  }
}
