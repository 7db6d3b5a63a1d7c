package dev.tidemark.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.v1.PoliciesGrpc;
import dev.tidemark.v1.StreamsGrpc;
import java.util.Collection;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** A scripted node answers FindLeader without a log, as the releases with one log do. */
class OldNodeTest extends TwoNodes {
  @Test
  void aNodeThatIgnoresTheLogGetsNoCallForIt() {
    var appends = first.calls(StreamsGrpc.getAppendPipelineMethod());
    var appendsToSecond = second.calls(StreamsGrpc.getAppendPipelineMethod());
    var deletions = first.calls(PoliciesGrpc.getDeletePolicyMethod());
    var deletionsAtSecond = second.calls(PoliciesGrpc.getDeletePolicyMethod());
    TidemarkClient acme = client.log("acme");

    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            () -> acme.append(order()),
            () -> acme.admin().deletePolicy("checkout"),
            () -> acme.read(Read.all()))) {
      assertThatThrownBy(call)
          .isInstanceOf(RejectedException.class)
          .hasMessageContainingAll("no log \"acme\"", "Upgrade every node");
    }
    assertThat(List.of(appends, appendsToSecond, deletions, deletionsAtSecond))
        .allMatch(Collection::isEmpty);
  }
}
