package dev.tidemark.cli.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.cli.OneNode;
import dev.tidemark.cli.SecureNode;
import dev.tidemark.client.Append;
import dev.tidemark.client.ConditionFailedException;
import dev.tidemark.client.Expect;
import dev.tidemark.client.Match;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.Schedule;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.UnsatisfiedException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.peer.TcpPeers;
import dev.tidemark.runtime.Environment;
import dev.tidemark.server.security.Tls;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.ListStreamsResponse;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.ScheduledEvent;
import dev.tidemark.v1.User;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(180)
class RolesTest extends SecureNode {
  private static final NewEvent EVENT = NewEvent.json("Noted", "1");

  @Test
  void aScheduleAndASnapshotHaveTheRolesOfTheirStream() {
    node.ok("schedule put theirs secret-2 T 1 --in 1d");
    try (TidemarkClient ada = connect().token(token).build()) {
      Duration day = Duration.ofDays(1);
      ada.schedules().put(Schedule.of("own", "mine-timer", EVENT, day));
      assertThat(ada.schedules().list(""))
          .extracting(ScheduledEvent::getName)
          .containsExactly("own");
      NewEvent link =
          NewEvent.of("$>", "text/plain", "0@secret-1".getBytes(StandardCharsets.UTF_8));
      for (Append append :
          List.of(
              Append.of(Schedule.of("x", "secret-2", EVENT, day)),
              Append.of(Schedule.of("x", "mine-timer", link, day)),
              Append.to("mine-timer", Expect.any(), EVENT).cancelling("theirs", "secret-2"),
              Append.to("$snapshots-secret-2", Expect.any(), EVENT))) {
        assertThatThrownBy(() -> ada.append(append)).hasMessageContaining("may not");
      }
      assertThatThrownBy(() -> ada.schedules().cancel("theirs"))
          .hasMessageContaining("may not cancel")
          .hasMessageNotContaining("secret");
      assertThatThrownBy(() -> ada.read(Read.stream("$schedules-secret-2")))
          .hasMessageContaining("may not read");
      assertThat(ada.schedules().cancel("own")).isTrue();
    }
    node.ok("schedule cancel theirs");
  }

  @Test
  void aListOfStreamsHasOnlyThoseThatTheUserMayRead() {
    node.ok("schedule put listed mine-listed T 1 --in 1d");
    node.ok("schedule put unlisted secret-3 T 1 --in 1d");
    node.ok("schedule cancel listed");
    node.ok("schedule cancel unlisted");
    try (TidemarkClient ada = connect().token(token).build()) {
      assertThat(ada.listStreams("").map(ListStreamsResponse.Stream::getName))
          .contains("mine-1", "mine-links")
          .allMatch(name -> name.startsWith("mine-"));
      assertThat(ada.listStreams("$").map(ListStreamsResponse.Stream::getName))
          .contains("$schedules-mine-listed")
          .allMatch(name -> name.contains("mine-"));
      assertThat(ada.listStreams("secret")).isEmpty();
    }
  }

  @Test
  void aNewPasswordAloneLeavesTheRoles() {
    node.client
        .admin()
        .putUser(User.newBuilder().setName("eve").addRead("mine-").build(), PASSWORD);
    node.feed(
        "another long password".getBytes(StandardCharsets.UTF_8), "user put eve --password-file -");
    try (TidemarkClient eve = connect().password("eve", "another long password").build()) {
      assertThat(eve.read(Read.stream("mine-links"))).isNotEmpty();
    }
  }

  @Test
  void aUserSeesItsOwnStreamsOnEveryPathAndNoOthers() throws InterruptedException {
    try (TidemarkClient ada = connect().password("ada", PASSWORD).build()) {
      for (Read read :
          List.of(
              Read.all(),
              Read.all().withFilter(Match.tags("shared").filter()),
              Read.stream("$streams"),
              Read.stream("$et-Noted"),
              Read.stream("mine-links"))) {
        List<Event> events = ada.read(read.resolvingLinks());
        assertThat(events)
            .isNotEmpty()
            .allMatch(
                event ->
                    (event.hasTarget() ? event.getTarget() : event)
                        .getStream()
                        .matches("(\\$schedules-)?mine-.*"));
      }
      var followed = new LinkedBlockingQueue<Event>();
      ada.subscribe(Subscribe.all(), (event, at) -> followed.add(event));
      assertThat(followed.take().getStream()).isEqualTo("mine-1");
      assertThat(ada.query(Query.key("mine-count", "").withMinPosition(2)).getRows(0).getState())
          .isEqualTo("1");

      assertThatThrownBy(
              () ->
                  ada.append(Append.to("mine-2", Expect.any(), EVENT).failIf(Match.tags("shared"))))
          .isInstanceOfSatisfying(
              ConditionFailedException.class,
              failed -> assertThat(failed.error().toString()).doesNotContain("secret"));
      assertThatThrownBy(
              () ->
                  ada.append(
                      Append.to(
                          "mine-2",
                          Expect.any(),
                          NewEvent.of("$>", "text/plain", "0@secret-1".getBytes(UTF_8)))))
          .hasMessageContaining("may not link to");
      assertThatThrownBy(
              () ->
                  ada.subscribe(Subscribe.named("wide").onError(error -> {}), (event, at) -> {})
                      .ended()
                      .join())
          .hasMessageContaining("may not read every stream");
    }
  }

  @Test
  void aReceiptShowsNeitherRowsNorHeldEventsThatTheUserMayNotRead() {
    node.client.admin().putProjection("every-stream", "fromAll().when({$any() {}});", OnError.STOP);
    node.ok("subscription put holder --stream secret-1");
    node.ok("policy put held --all holder --timeout 200ms");
    var release = new Semaphore(0);
    try (TidemarkClient ada = connect().password("ada", PASSWORD).build();
        Subscription unused =
            node.client.subscribe(Subscribe.named("holder"), (event, at) -> release.acquire())) {
      Append append = Append.to("mine-3", Expect.any(), EVENT);
      assertThatThrownBy(() -> ada.append(append.returning("every-stream")))
          .hasMessageContaining("may not read every stream");
      assertThat(ada.read(Read.stream("mine-3"))).isEmpty();
      await().until(() -> node.ok("subscription list --json").contains("\"held\":{"));

      assertThatThrownBy(() -> ada.append(append.withPolicy("held")))
          .isInstanceOfSatisfying(
              UnsatisfiedException.class,
              unsatisfied ->
                  assertThat(unsatisfied.receipt().toString())
                      .contains("has held event", "in_the_way")
                      .doesNotContain("secret"));
      assertThatThrownBy(() -> node.client.append(append.withPolicy("held")))
          .hasMessageContaining("in secret-1");
      release.release(100);
    }
  }

  @Test
  void aWrongPasswordIsARejectionAndNoSecretIsStored() throws IOException {
    for (String user : List.of("ada", "admin", "nobody")) {
      try (TidemarkClient stranger = connect().password(user, "a wrong password").build()) {
        assertThatThrownBy(() -> stranger.append(Append.to("mine-2", Expect.any(), EVENT)))
            .isInstanceOf(RejectedException.class)
            .hasMessageContaining("is wrong");
      }
    }
    try (Stream<Path> files = Files.walk(certificates.resolveSibling("data/raft"))) {
      for (Path file :
          files.filter(each -> each.getFileName().toString().startsWith("log_")).toList()) {
        assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
            .doesNotContain(PASSWORD, OneNode.ADMIN_PASSWORD, token);
      }
    }
  }

  @Test
  void revokingATokenEndsItsSubscriptionAndAnExpiredOneNeverBegins() throws InterruptedException {
    node.ok("user put bob --read mine-");
    try (TidemarkClient bob = connect().token(node.ok("user token bob app")).build();
        TidemarkClient late = connect().token(node.ok("user token bob old --expires 0s")).build()) {
      var caughtUp = new CountDownLatch(1);
      Subscription subscription =
          bob.subscribe(
              Subscribe.all().onCaughtUp(caughtUp::countDown).onError(error -> {}),
              (event, at) -> {});
      caughtUp.await();

      node.ok("user revoke bob app");

      assertThatThrownBy(() -> subscription.ended().join()).hasMessageContaining("is wrong");
      assertThatThrownBy(() -> late.read(Read.all())).hasMessageContaining("is wrong");
    }
  }

  @Test
  void aNodeAnswersOnlyCallersWithACertificateOfItsAuthority(@TempDir Path other)
      throws IOException {
    OneNode.run(Map.of(), new byte[0], "certs " + other + " n2");
    Files.copy(
        certificates.resolve("ca.pem"),
        other.resolve("ca.pem"),
        StandardCopyOption.REPLACE_EXISTING);
    InetSocketAddress address;
    try (var free = new ServerSocket(0)) {
      address = InetSocketAddress.createUnresolved("127.0.0.1", free.getLocalPort());
    }
    SSLContext member = Tls.load(certificates, "n2").context();
    try (var callee =
        new TcpPeers(
            "n1",
            Map.of(),
            () -> "",
            Tls.load(certificates, "n1").context(),
            Environment.system().scheduler())) {
      callee.handleBytes(PeerCall.DESCRIBE, CompletableFuture::completedFuture);
      callee.bind(address);
      callee.start();

      assertThat(echo("n1", address, member))
          .isCompletedWithValueMatching(body -> body.length == 3);
      assertThat(echo("n1", address, null)).isCompletedExceptionally();
      assertThat(echo("n1", address, Tls.load(other, "n2").context())).isCompletedExceptionally();
      assertThatThrownBy(echo("n3", address, member)::join).hasMessageContaining("not CN=n3");
    }
  }

  private static CompletableFuture<byte[]> echo(
      String node, InetSocketAddress address, SSLContext tls) {
    try (var caller =
        new TcpPeers(
            "n2", Map.of(node, address), () -> "", tls, Environment.system().scheduler())) {
      CompletableFuture<byte[]> answer =
          caller.callBytes(node, PeerCall.DESCRIBE, new byte[3], Duration.ofSeconds(30));
      answer.handle((body, failure) -> true).join();
      return answer;
    }
  }
}
