package dev.tidemark.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.it.faults.history.AppendAnswer;
import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.ObservedAppend;
import dev.tidemark.it.faults.history.ObservedDeliveries;
import dev.tidemark.it.faults.history.Request;
import dev.tidemark.it.faults.history.RunHistory;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SeparateTest {
  private final UUID id = UUID.randomUUID();
  private final Entry event = new Entry(1, "s", 0, id, true);
  private final RunHistory home = new RunHistory(Instant.EPOCH, () -> 0);
  private final RunHistory other = new RunHistory(home);
  private final Map<String, RunHistory> histories = Map.of("home", home, "other", other);

  @BeforeEach
  void appendAtHome() {
    var request = new Request(List.of(new Request.Write("s", Request.ANY, List.of(id))), "");
    home.calls.add(
        new ObservedAppend(0, 1, AppendAnswer.without(AppendAnswer.Outcome.UNKNOWN, ""), request));
    home.replicas.put("n1", replicaOf(event));
    assertThat(Separate.violations(histories)).isEmpty();
  }

  @Test
  void anEventThatIsDeliveredFromAnotherLogIsRefused() {
    other.feeds.add(new ObservedDeliveries("a subscriber", "", 0, false, List.of(event)));
    assertThat(Separate.violations(histories))
        .containsExactly("other showed an event of home: " + event);
  }

  @Test
  void anEventThatIsEmittedIntoAnotherLogIsRefused() {
    var emitted = new Entry(1, "receipts", 0, UUID.randomUUID(), true, new Entry.Cause(id, 0));
    other.replicas.put("n2", replicaOf(emitted));
    assertThat(Separate.violations(histories))
        .containsExactly("other showed an event of home: " + emitted);
  }

  private static RunHistory.Replica replicaOf(Entry entry) {
    return new RunHistory.Replica(0, List.of(entry), Map.of(), Map.of());
  }
}
