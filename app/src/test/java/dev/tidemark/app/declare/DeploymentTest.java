package dev.tidemark.app.declare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.app.Account;
import dev.tidemark.app.Account.AccountEvent;
import dev.tidemark.app.Account.Command;
import dev.tidemark.app.Account.Deposit;
import dev.tidemark.app.Account.Deposited;
import dev.tidemark.app.Account.Withdraw;
import dev.tidemark.app.Account.Withdrawn;
import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.WithNode;
import dev.tidemark.app.decider.Commands;
import dev.tidemark.app.event.Erased;
import dev.tidemark.app.event.Recorded;
import dev.tidemark.app.event.Redacted;
import dev.tidemark.app.event.UndecodableEventException;
import dev.tidemark.app.query.History;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NeverRetryException;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.RetryLaterException;
import dev.tidemark.v1.ErasureRequest;
import io.opentelemetry.sdk.trace.data.SpanData;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeploymentTest extends WithNode {
  private static final Duration PATIENT = Duration.ofMinutes(1);

  private final String name = "m" + Long.toHexString(UUID.randomUUID().getMostSignificantBits());
  private final JdbcDataSource database = new JdbcDataSource();
  private final Queue<Deployment> started = new ConcurrentLinkedQueue<>();
  private Commands<Command, Integer> commands;

  @BeforeEach
  void prepare() {
    database.setURL("jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1");
    commands = Commands.of(tidemark, new Account());
  }

  @AfterEach
  void stop() {
    started.forEach(Deployment::close);
  }

  private Deployment start(Declaration... declarations) {
    Deployment.Builder builder = Deployment.of(tidemark);
    Stream.of(declarations).forEach(builder::add);
    Deployment deployment = builder.start();
    started.add(deployment);
    return deployment;
  }

  private Policy policy() {
    return Policy.named(name).all(name).timeout(PATIENT);
  }

  private ReadModel deposits(int version) throws SQLException {
    sql("CREATE TABLE IF NOT EXISTS deposits" + version + " (amount int)");
    return ReadModel.named(name, database::getConnection)
        .version(version)
        .streams(account)
        .on(
            Deposited.class,
            (deposit, transaction) -> {
              try (var insert = transaction.createStatement()) {
                insert.execute(
                    "INSERT INTO deposits"
                        + version
                        + " VALUES ("
                        + deposit.event().amount()
                        + ")");
              }
            });
  }

  private int sql(String text) throws SQLException {
    try (var connection = database.getConnection();
        var statement = connection.createStatement()) {
      return statement.execute(text) && statement.getResultSet().next()
          ? statement.getResultSet().getInt(1)
          : 0;
    }
  }

  @Test
  void aReadModelThatHasCodeForErasuresIsToldAndALaterHandlerGetsTheFacts() throws SQLException {
    var told = new CopyOnWriteArrayList<Object>();
    ReadModel aware =
        deposits(1)
            .on(
                Erased.class,
                (erased, transaction) ->
                    told.add(erased.stream() + " " + erased.event().revisions()));
    start(aware, policy());
    commands.execute(new Deposit(account, 5, 7));

    client
        .retention()
        .erase(
            ErasureRequest.newBuilder()
                .setTag("account:" + account)
                .setKeepFacts(true)
                .setPolicy(name)
                .build());
    assertThat(told).containsExactly(account + " [0, 1]");

    start(
        Handler.named(name + "-late")
            .streams(account)
            .on(Deposited.class, told::add)
            .on(Redacted.class, redacted -> told.add(redacted.event())));
    await().until(() -> told.size() == 3);
    assertThat(told).endsWith(new Redacted("Deposited", List.of()));
  }

  private List<String> waitedFor() {
    return client.admin().listPolicies().stream()
        .filter(one -> one.getName().equals(name))
        .findAny()
        .orElseThrow()
        .getAllList();
  }

  @Test
  void aHigherVersionIsBuiltAndTakesOverAndTheLowerNeverComesBack() throws Exception {
    Deployment old = start(deposits(1), policy());
    commands.withPolicy(name).execute(new Deposit(account, 1, 2));
    assertThat(sql("SELECT sum(amount) FROM deposits1")).isEqualTo(3);

    ReadModel next = deposits(2);
    Stream.generate(
            () ->
                CompletableFuture.runAsync(
                    () -> start(next, policy()), task -> new Thread(task).start()))
        .limit(3)
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(sql("SELECT sum(amount) FROM deposits2")).isEqualTo(3);
    await().until(() -> old.status().consumers().get(name).state() == Status.State.REPLACED);
    old.close();
    start(deposits(1), policy());
    assertThat(waitedFor()).containsExactly(name + "-v2");
    commands.withPolicy(name).execute(new Deposit(account, 4));
    assertThat(sql("SELECT sum(amount) FROM deposits2")).isEqualTo(7);
  }

  @Test
  void anOldInstanceLeavesANewerProjectionAndPolicy() {
    String source =
        "fromStream('" + account + "').when({$init: () => 0, Deposited: n => n + %d})\n";
    commands.execute(new Deposit(account, 1));
    start(Projection.named(name, source.formatted(1)), policy());
    start(Projection.named(name, source.formatted(2)).version(2), policy().replicas(1).version(2));
    assertThat(client.state(name, "")).contains("2");

    start(Projection.named(name, source.formatted(1)), policy());
    start(
        Projection.named(name, (char) 0xfeff + source.formatted(2).replace("\n", "\r\n\r\n"))
            .version(2));

    assertThat(client.admin().getProjection(name).getSource()).isEqualTo(source.formatted(2));
    assertThat(client.admin().listPolicies())
        .anyMatch(one -> one.getName().equals(name) && one.getReplicas() == 1);
  }

  @Test
  void aBrokenNewProjectionDoesNotStopAnOldInstance() {
    String source = "fromStream('" + account + "').when({Deposited: state => { %s }})";
    commands.execute(new Deposit(account, 1));
    start(Projection.named(name, source.formatted("")), policy());
    assertMistake(
        "cannot catch up", Projection.named(name, source.formatted("throw 'no'")).version(2));

    start(Projection.named(name, source.formatted("")), policy());

    assertThat(
            commands
                .withPolicy(name)
                .execute(new Deposit(account, 1))
                .receipt()
                .orElseThrow()
                .passed())
        .containsExactly(name);
  }

  @Test
  void anOldHandlerLeavesWhenItMeetsATypeThatANewOneHasAdded() {
    var withdrawals = new AtomicInteger();
    Handler first = Handler.named(name).streams(account).on(Deposited.class, event -> {});
    Deployment old = start(first, policy());
    commands.withPolicy(name).execute(new Deposit(account, 1));
    Handler second = first.on(Withdrawn.class, event -> withdrawals.incrementAndGet()).version(2);
    client.admin().putSubscription(second.request());

    commands.execute(new Withdraw(account, 1));

    await().until(() -> old.status().consumers().get(name).state() == Status.State.REPLACED);
    start(second, policy());
    commands.withPolicy(name).execute(new Deposit(account, 1));
    assertThat(withdrawals).hasValue(1);
  }

  @Test
  void versionsThatStartTogetherLeaveThePolicyWithTheHighest() throws SQLException {
    commands.execute(new Deposit(account, 1));
    for (int version = 1; version <= 2; version++) {
      client.admin().putSubscription(deposits(version).request());
    }
    Stream.of(deposits(1), deposits(2), deposits(2), deposits(3))
        .map(
            model ->
                CompletableFuture.runAsync(
                    () -> start(model, policy()), task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(waitedFor()).containsExactly(name + "-v3");
  }

  @Test
  void aNewVersionIsBuiltFirstThoughNoPolicyNamesIt() throws SQLException {
    start(deposits(1));
    long position =
        commands
            .execute(new Deposit(account, Collections.nCopies(900, 1)))
            .receipt()
            .orElseThrow()
            .position();
    await()
        .until(
            () ->
                client.admin().listPropagators().stream()
                    .anyMatch(
                        one ->
                            one.getName().equals(name + "-v1") && one.getPosition() >= position));

    start(deposits(2));

    assertThat(sql("SELECT sum(amount) FROM deposits2")).isEqualTo(900);
  }

  @Test
  void aMistakeNamesItsDeclaration() throws SQLException {
    start(deposits(1), policy());

    assertMistake("raise its version", policy().replicas(1));
    assertMistake("raise its version", deposits(1).on(Withdrawn.class, (event, transaction) -> {}));
    assertMistake("\"missing\"", Policy.named("other").all("missing"));
    assertMistake("handles no event", Handler.named("idle"));
    assertMistake("@EventType", Handler.named("odd").on(String.class, event -> {}));
    assertMistake("line 1", Projection.named("broken", "fromAll("));
    assertMistake("same name", Handler.named("twin"), Projection.named("twin", ""));
  }

  private void assertMistake(String problem, Declaration... declarations) {
    assertThatThrownBy(() -> start(declarations))
        .isInstanceOf(DeclarationException.class)
        .hasMessageContainingAll('"' + declarations[0].name() + '"', problem);
  }

  @Test
  void aVersionThatCannotCatchUpDoesNotStartAndChangesNoPolicy() throws SQLException {
    start(deposits(1), policy());
    commands.execute(new Deposit(account, 1));

    assertMistake(
        "no such column",
        deposits(2)
            .on(
                Deposited.class,
                (event, transaction) -> {
                  throw new NeverRetryException("no such column");
                }),
        policy());

    assertThat(waitedFor()).containsExactly(name + "-v1");
    start(deposits(3), policy());
    assertThat(waitedFor()).containsExactly(name + "-v3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aVersionThatFailedStartsOnceItIsMended(boolean faulted) throws SQLException {
    start(deposits(1), policy());
    commands.execute(new Deposit(account, 1));
    ReadModel broken =
        deposits(2)
            .on(
                Deposited.class,
                (event, transaction) -> {
                  throw faulted
                      ? new NeverRetryException("no table")
                      : new RetryLaterException("no table", Duration.ofMillis(10));
                });
    assertMistake("no table", broken, policy());

    start(deposits(2), policy());

    assertThat(waitedFor()).containsExactly(name + "-v2");
    assertThat(sql("SELECT sum(amount) FROM deposits2")).isEqualTo(1);
  }

  @Test
  void aVersionThatWasReplacedAndDeletedIsNotPutBack() throws SQLException {
    start(deposits(1), policy()).close();
    start(deposits(2), policy());
    client.admin().deletePropagator(name + "-v1");

    assertMistake("-v2 has replaced it", deposits(1), policy());

    assertThat(client.admin().listPropagators())
        .noneMatch(one -> one.getName().equals(name + "-v1"));
  }

  @Test
  void aJunkEventIsSkippedByAReadModelAndDeletedForADecider() throws SQLException {
    Deployment deployment = start(deposits(1), policy());
    long junk =
        client
            .append(
                Append.to(account, Expect.any(), NewEvent.json("Deposited", "{\"amount\": []}")))
            .getPosition();
    await().until(() -> deployment.status().consumers().get(name).state() == Status.State.RETRYING);
    assertThatThrownBy(() -> commands.execute(new Deposit(account, 1)))
        .isInstanceOf(UndecodableEventException.class);

    client.admin().skip(name + "-v1", junk);
    client.retention().delete(account, Expect.any());

    assertThat(commands.withPolicy(name).execute(new Deposit(account, 2)).state()).isEqualTo(2);
    assertThat(sql("SELECT sum(amount) FROM deposits1")).isEqualTo(2);
  }

  @Test
  void aHandlersCommandsAreWrittenOnceAndFollowFromItsEvent() {
    var runs = new AtomicInteger();
    var mended = new AtomicBoolean();
    Deployment deployment =
        start(
            Handler.named(name)
                .streams(account)
                .on(
                    Deposited.class,
                    deposit -> {
                      runs.incrementAndGet();
                      commands.execute(new Withdraw(account, 2));
                      commands.execute(new Withdraw(account, 2));
                      if (!mended.get()) {
                        throw new IOException("the bank is away");
                      }
                    }),
            policy());

    commands.withCorrelationId(name).execute(new Deposit(account, 4));

    await()
        .until(
            () ->
                runs.get() > 1
                    && deployment
                        .status()
                        .consumers()
                        .get(name)
                        .problem()
                        .contains("the bank is away"));
    mended.set(true);
    await().until(() -> deployment.status().consumers().get(name).state() == Status.State.RUNNING);
    List<Recorded<AccountEvent>> events =
        History.of(tidemark, AccountEvent.class).correlatedBy(name).toList();
    assertThat(types(account)).containsExactly("Deposited", "Withdrawn", "Withdrawn");
    assertThat(events.subList(1, 3))
        .allMatch(event -> event.causationId().orElseThrow().equals(events.get(0).id().toString()));
  }

  @Test
  void oneTraceHasTheAppendItsCommitItsWaitsAndItsHandlers() throws SQLException {
    String fees = name + "-fees";
    start(
        deposits(1),
        Handler.named(fees)
            .streams(account)
            .on(Deposited.class, deposit -> commands.execute(new Withdraw(account, 1))),
        policy().all(fees));

    commands.withPolicy(name).execute(new Deposit(account, 4));

    List<SpanData> all = spans.getFinishedSpanItems();
    Map<String, String> names =
        all.stream().collect(Collectors.toMap(SpanData::getSpanId, SpanData::getName));
    assertThat(all).extracting(SpanData::getTraceId).containsOnly(all.get(0).getTraceId());
    assertThat(all)
        .extracting(span -> names.getOrDefault(span.getParentSpanId(), "") + " > " + span.getName())
        .contains(
            " > execute Deposit",
            "execute Deposit > append",
            "append > commit",
            "append > wait for " + name + "-v1",
            "append > wait for " + fees,
            "append > " + name + " handles Deposited",
            "append > " + fees + " handles Deposited",
            fees + " handles Deposited > execute Withdraw");
  }
}
