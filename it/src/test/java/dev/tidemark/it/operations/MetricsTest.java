package dev.tidemark.it.operations;

import static dev.tidemark.it.fixture.Fixtures.allOf;
import static dev.tidemark.it.fixture.Fixtures.awaitHeld;
import static dev.tidemark.it.fixture.Fixtures.consume;
import static dev.tidemark.it.fixture.Fixtures.note;
import static dev.tidemark.it.fixture.Fixtures.put;
import static dev.tidemark.it.fixture.Fixtures.subscription;
import static dev.tidemark.it.fixture.Fixtures.unique;
import static dev.tidemark.it.fixture.Fixtures.unsatisfied;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.NodeHttp;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.PolicyStatus;
import dev.tidemark.v1.Receipt;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MetricsTest {
  @RegisterExtension final Rigs rigs = new Rigs();

  @Test
  @Tag("long")
  void aReplicaThatHasJustJoinedExportsItsDiskAndRaftFigures() throws Exception {
    Rig rig = rigs.start(Rig.of(2));
    NodeProcess leader = rig.leader();
    NodeProcess replica = rig.addNode().start();
    assertThat(NodeHttp.metrics(replica)).contains("tidemark_disk_free_bytes ");

    leader.client().admin().addReplica(replica.id(), replica.raftAddress());
    replica.client().read(Read.all());

    assertThat(NodeHttp.metrics(replica))
        .contains("tidemark_disk_free_bytes ", "tidemark_raft_voters 2.0")
        .containsPattern("tidemark_raft_applied_index [1-9]");
  }

  @Test
  void namesThePropagatorThatHoldsAnAppendUpAndForgetsWhatIsDeleted() throws Exception {
    Rig rig = rigs.single();
    TidemarkClient client = rig.client();
    String stream = unique("metered");
    String quick = subscription(client, stream);
    String slow = subscription(client, stream);
    String policy = put(client, allOf(quick, slow));
    String of = "{policy=\"" + policy + "\"";
    try (var unused = consume(client, quick)) {
      var answer = client.appendAsync(note(stream).withPolicy(policy));
      awaitHeld(client, policy, 1);
      await().until(() -> status(client, policy).getWaitingForList().equals(List.of(slow)));
      assertThat(NodeHttp.metrics(rig.leader()))
          .contains(
              "tidemark_policy_held" + of + "} 1.0",
              "tidemark_propagator_state{propagator=\"" + slow + "\",state=\"offline\"} 1.0");
      try (var unusedToo = consume(client, slow)) {
        answer.join();
      }
    }

    assertThat(status(client, policy).getTotals().getPassedLastMap())
        .isEqualTo(Map.of(quick, 0L, slow, 1L));
    assertThat(NodeHttp.metrics(rig.leader()))
        .contains(
            "tidemark_policy_held" + of + "} 0.0",
            "tidemark_policy_wait_seconds_count" + of + "} 1",
            "tidemark_policy_passed_last_total" + of + ",propagator=\"" + slow + "\"} 1.0",
            "tidemark_policy_outcomes_total{outcome=\"satisfied\",policy=\"" + policy + "\"} 1.0");

    client.admin().deletePolicy(policy);
    client.admin().deletePropagator(slow);
    assertThat(NodeHttp.metrics(rig.leader())).contains(quick).doesNotContain(policy, slow);
  }

  @Test
  void countsWhoMissedAnUnsatisfiedWait() throws Exception {
    Rig rig = rigs.single();
    TidemarkClient client = rig.client();
    String stream = unique("metered");
    String absent = subscription(client, stream);
    String policy = put(client, allOf(absent));

    unsatisfied(
        Receipt.Reason.TIMED_OUT,
        () -> client.append(note(stream).withPolicy(policy).withTimeout(Fixtures.BRIEF)));

    assertThat(NodeHttp.metrics(rig.leader()))
        .contains(
            "tidemark_policy_missed_total{policy=\"%s\",propagator=\"%s\"} 1.0"
                .formatted(policy, absent),
            "tidemark_policy_outcomes_total{outcome=\"timed-out\",policy=\"%s\"} 1.0"
                .formatted(policy));
  }

  @Test
  void exportsEveryMetricThatTheAlertsAndTheManualName() throws Exception {
    Rig rig = rigs.single();
    put(rig.client(), allOf(subscription(rig.client(), unique("metered"))));
    List<String> exported =
        NodeHttp.metrics(rig.leader())
            .lines()
            .map(line -> line.replaceFirst("^# TYPE ", "").replaceFirst("[{ ].*", ""))
            .toList();

    for (String file : List.of("../deploy/alerts.yml", "../docs/observability.md")) {
      // The manual marks the metrics that only a propagator which is behind, or a closed log, has.
      String text =
          Files.readString(Path.of(file))
              .replaceAll("(?m)^.*_catch_up_.*Present while.*$", "")
              .replace("tidemark_log_closed", "");
      var names = Pattern.compile("\\b(tidemark|jvm|process)_[a-z_]+").matcher(text);
      assertThat(names.results().map(MatchResult::group))
          .as(file)
          .isNotEmpty()
          .isSubsetOf(exported);
    }
  }

  private static PolicyStatus status(TidemarkClient client, String policy) {
    return client.admin().status().getPoliciesList().stream()
        .filter(entry -> entry.getPolicy().getName().equals(policy))
        .findAny()
        .orElseThrow();
  }
}
