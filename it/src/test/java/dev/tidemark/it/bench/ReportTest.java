package dev.tidemark.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ReportTest {
  private final List<String> lines = new ArrayList<>();
  private final Side ours = Side.of(new Series(List.of(10.0, 60.0, 40.0)), "/s");
  private final Side theirs = Side.of(new Series(List.of(10.0, 20.0, 5.0)), "/s");

  @Test
  void theRatioIsTheMedianOfEachRoundsOwn() throws IOException {
    new Report(true, Set.of(), lines::add)
        .compare("work", ours, "peer", theirs, Target.atLeast(3.5));
    JsonNode line = new ObjectMapper().readTree(lines.get(0));
    assertThat(line.get("work").asText()).isEqualTo("work");
    assertThat(line.get("ratio").asDouble()).isEqualTo(3);
    assertThat(line.get("target").asDouble()).isEqualTo(3.5);
    assertThat(line.get("met").asBoolean(true)).isFalse();
  }

  @Test
  void aCeilingIsMetFromBelow() {
    new Report(false, Set.of(), lines::add)
        .compare("work", ours, "peer", theirs, Target.atMost(3.5));
    assertThat(lines).last().asString().endsWith("| 3.00x (1.00 to 8.00) | at most 3.5x | yes |");
  }
}
