package dev.tidemark.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.Spread;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.UnavailableException;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.Log;
import dev.tidemark.v1.OnError;
import java.util.List;
import java.util.UUID;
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
    assertUnknown("acme", () -> acme.append(note(account)));
    assertUnknown("acme", () -> acme.read(Read.all()));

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

  @Test
  void aSpreadWritesAndReadsEachStreamInItsLog() {
    Spread spread = client.spread(List.of("shop-0", "shop-2"));
    spread.clients().forEach(log -> client.admin().createLog(log.logName()));
    spread.append(note("order-1").and("order-3", Expect.any(), NewEvent.json("Noted", "{}")));
    spread.appendAsync(note("order-2")).join();

    assertThat(client.log("shop-0").read(Read.all()))
        .extracting(Event::getStream)
        .containsExactly("order-1", "order-3");
    assertThat(client.log("shop-2").read(Read.all()))
        .extracting(Event::getStream)
        .containsExactly("order-2");
    assertThat(spread.read(Read.stream("order-2"))).hasSize(1);
  }

  @Test
  void handlersOfTwoLogsWithEqualEventsBothAppendToAThird() {
    var event = NewEvent.json("Noted", "{}").withId(UUID.randomUUID());
    for (String name : List.of("left", "right")) {
      client.admin().createLog(name);
      TidemarkClient log = client.log(name);
      log.admin().putSubscription("copy", Filter.getDefaultInstance(), OnError.STOP);
      log.append(Append.to("source", Expect.none(), event));
      try (Subscription unused =
          log.subscribe(
              Subscribe.named("copy").appendingOnce(),
              (source, attachment) -> client.append(note(account)))) {
        await().until(() -> log.admin().listPropagators().get(0).getPosition() == 1);
      }
    }
    assertThat(types(account)).hasSize(2);
  }

  @Test
  void theTypedApiActsOnTheNamedOrTheEnteredLog() {
    client.admin().createLog("typed");
    try (var typed = Tidemark.connect("tidemark://" + node.address() + "?log=typed")) {
      typed.client().append(note(account));
      assertThat(typed.log("default").client().read(Read.stream(account))).isEmpty();
    }
    Tidemark fixed = tidemark.log("default");
    try (Tidemark.Scope unused = tidemark.enter("typed")) {
      assertThat(tidemark.client().read(Read.stream(account))).hasSize(1);
      assertThat(fixed.logName()).isEqualTo("default");
    }
    assertThat(tidemark.logName()).isEqualTo("default");
  }
}
