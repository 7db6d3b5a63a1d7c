package dev.tidemark.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.UnavailableException;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Log;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** The client against a real node with several logs. */
class ClientLogsTest extends WithNode {
  private static Append note(String stream) {
    return Append.to(stream, Expect.any(), NewEvent.json("Noted", "{}"));
  }

  private static void assertUnknown(String log, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            RejectedException.class,
            refusal -> assertThat(refusal.reason()).isEqualTo(Reason.UNKNOWN_LOG))
        .hasMessageContaining("there is no log \"" + log + '"');
  }

  @Test
  void aLogsClientOutlivesTheLogsAbsenceCreationAndDeletion() {
    TidemarkClient acme = client.log("acme");
    assertThat(acme).isSameAs(client.log("acme"));
    assertThat(acme.log("default")).isSameAs(client);
    assertUnknown("acme", () -> acme.append(note(account)));
    assertUnknown("acme", () -> acme.read(Read.all()));

    String firstId = acme.admin().createLog("acme").getLogId();
    assertThat(acme.append(note(account)).getPosition()).isEqualTo(1);
    assertThat(acme.append(note(account)).getPosition()).isEqualTo(2);
    assertThat(acme.read(Read.stream(account))).hasSize(2);
    assertThat(types(account)).isEmpty();
    assertThat(client.admin().listLogs()).extracting(Log::getName).contains("default", "acme");

    client.admin().deleteLog("acme");
    await().untilAsserted(() -> assertUnknown("acme", () -> acme.read(Read.all())));
    await().untilAsserted(() -> assertUnknown("acme", () -> acme.append(note(account))));

    assertThat(client.admin().createLog("acme", "n1").getLogId()).isNotEqualTo(firstId);
    assertThat(acme.append(note(account)).getPosition()).isEqualTo(1);
  }

  @Test
  void aLogsClientClosesAloneOrWithItsParent() {
    client.admin().createLog("closing");
    TidemarkClient second;
    try (var parent = TidemarkClient.builder(node.address()).log("closing").build()) {
      TidemarkClient first = parent.log("default");
      first.append(note(account));
      first.close();
      assertThatThrownBy(() -> first.read(Read.all())).isInstanceOf(UnavailableException.class);
      assertThat(parent.read(Read.all())).isEmpty();
      second = parent.log("default");
      assertThat(second.read(Read.stream(account))).hasSize(1);
    }
    assertThatThrownBy(() -> second.read(Read.all())).hasMessage("the client was closed");
    assertThatThrownBy(() -> client.log("Acme")).hasMessageContaining("cannot name a log");
  }
}
