package dev.tidemark.it.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.it.fixture.DuplexCall;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.WebhookReceiver;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.MemberRequest;
import dev.tidemark.v1.MemberResponse;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.PropagatorState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** As many propagators as a node may have do their work on the default heap. */
class ManyPropagatorsTest extends MemoryFixture {
  @Test
  void groupsThatEachHoldOneEventOfALargeBacklogLeaveAnotherItsEvents() throws Exception {
    groupsThatHoldOneEvent(120, 9000, 1000);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"255, 9, 1000000"})
  void groupsThatHoldOneEvent(int groups, int events, int bytesEach) throws Exception {
    append(events, bytesEach);
    var members = new ArrayList<DuplexCall<MemberRequest, MemberResponse>>();
    for (int i = 0; i < groups; i++) {
      members.add(join("stuck" + i, 1));
      // At once, since a member that leaves its event unread may be cut off.
      assertThat(positions(members.get(i))).containsExactly(1L);
    }

    var healthy = join("healthy", 100);
    for (long next = 1; next <= events; ) {
      var ack = MemberRequest.newBuilder();
      ack.getAnswerBuilder().setVerdict(MemberRequest.Answer.Verdict.ACK);
      for (long position : positions(healthy)) {
        assertThat(position).isEqualTo(next++);
        ack.getAnswerBuilder().addPositions(position);
      }
      healthy.send(ack.build());
    }

    members.forEach(DuplexCall::close);
    patiently().until(() -> used("unfinished") == 0);
  }

  private DuplexCall<MemberRequest, MemberResponse> join(String group, int maxInFlight) {
    var noTimeout = com.google.protobuf.Duration.getDefaultInstance();
    client
        .admin()
        .createGroup(Group.newBuilder().setName(group).setMessageTimeout(noTimeout).build());
    var request = MemberRequest.newBuilder();
    request.getJoinBuilder().setGroup(group).setMaxInFlight(maxInFlight);
    return new DuplexCall<>(node, GroupsGrpc.getJoinMethod(), PATIENCE).send(request.build());
  }

  private static List<Long> positions(DuplexCall<MemberRequest, MemberResponse> member)
      throws InterruptedException {
    return member.next(message -> message.getItemsCount() > 0).getItemsList().stream()
        .map(item -> item.getEvent().getPosition())
        .toList();
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({
    "150, '', e.data.text.length",
    "256, 'const table = new Uint8Array(4 << 20);', e.bodyRaw.length"
  })
  void largeEventsFaultNoCorrectProjection(int projections, String topLevel, String kept) {
    String source =
        topLevel + "fromAll().when({$init: () => ({n: 0}), $any(s, e) { s.n++; s.last = %s; }})";
    for (int i = 0; i < projections; i++) {
      client.admin().putProjection("p" + i, source.formatted(kept), OnError.STOP);
    }

    append(3, MB);

    List<Propagator> all =
        patiently()
            .until(
                client.admin()::listPropagators,
                now ->
                    now.stream()
                        .allMatch(
                            p -> p.getPosition() == 3 || p.getState() == PropagatorState.FAULTED));
    assertThat(all).hasSize(projections).noneMatch(p -> p.getState() == PropagatorState.FAULTED);
    assertThat(client.state("p0", "").orElseThrow()).startsWith("{\"n\":3,");
  }

  @Test
  @Tag("long")
  void webhooksTakeTurnsWithLargeEvents() throws IOException {
    Set<String> delivered = ConcurrentHashMap.newKeySet();
    WebhookReceiver.SHARED.status =
        request -> {
          WebhookReceiver.SHARED.requests.clear(); // Their bodies would fill this JVM's heap.
          delivered.add(request.key());
          return 204;
        };
    try {
      for (int i = 0; i < 256; i++) {
        client
            .admin()
            .putWebhook(
                "hook" + i,
                Fixtures.prefix("bulk"),
                WebhookReceiver.SHARED.url("/hooks"),
                "a secret of some length",
                0,
                OnError.STOP);
      }

      append(2, MB);

      patiently().until(() -> delivered.size() == 512 && used("webhooks") == 0);
    } finally {
      WebhookReceiver.SHARED.reset();
    }
  }
}
