package dev.tidemark.app.decider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.app.Account;
import dev.tidemark.app.Account.AccountEvent;
import dev.tidemark.app.Account.Command;
import dev.tidemark.app.Account.Deposit;
import dev.tidemark.app.Account.Deposited;
import dev.tidemark.app.Account.Remind;
import dev.tidemark.app.Account.Reminded;
import dev.tidemark.app.Account.Withdraw;
import dev.tidemark.app.WithNode;
import dev.tidemark.app.event.Recorded;
import dev.tidemark.app.event.Redacted;
import dev.tidemark.app.event.UndecodableEventException;
import dev.tidemark.app.query.History;
import dev.tidemark.app.query.Row;
import dev.tidemark.app.query.Rows;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.v1.ErasureRequest;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.StreamMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CommandsTest extends WithNode {
  /** Each command has a stream of its own, so only the tag holds the account together. */
  static final class ByTag extends Account {
    @Override
    public Boundary boundary(Command command) {
      return Boundary.tags("account:" + command.account())
          .appendingTo(command.account() + "-" + command.getClass().getSimpleName());
    }
  }

  static Stream<Account> deciders() {
    return Stream.of(new Account(), new ByTag());
  }

  /** As another instance of the application has them, with a cache of its own. */
  private Commands<Command, Integer> instance(Account decider) {
    return Commands.of(tidemark, decider);
  }

  @ParameterizedTest
  @MethodSource("deciders")
  void cachedStateIsFoldedOnceAndMeetsNoConflict(Account decider) {
    var commands = instance(decider);
    for (int i = 1; i <= 5; i++) {
      assertThat(commands.execute(new Deposit(account, 1)).state()).isEqualTo(i);
    }
    assertThat(decider.evolved).hasValue(5);
    assertThat(conflicts).hasValue(0);
  }

  @ParameterizedTest
  @MethodSource("deciders")
  void neitherAYesNorANoRestsOnOutdatedState(Account decider) {
    var here = instance(decider);
    var there = instance(decider);
    here.execute(new Deposit(account, 5));
    there.execute(new Deposit(account, 5));

    assertThat(here.execute(new Withdraw(account, 8)).state()).isEqualTo(2);
    assertThatThrownBy(() -> there.execute(new Withdraw(account, 8)))
        .isInstanceOf(CommandRejectedException.class)
        .hasMessage("too little");
    here.execute(new Deposit(account, 1));
    assertThat(there.execute(new Deposit(account)))
        .matches(result -> result.state() == 3 && result.receipt().isEmpty());
  }

  @ParameterizedTest
  @MethodSource("deciders")
  void racingCommandsNeverOverdraw(Account decider) {
    var instances = List.of(instance(decider), instance(decider));
    instances.get(0).execute(new Deposit(account, 25));
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      List<CompletableFuture<Boolean>> tries =
          IntStream.range(0, 40)
              .mapToObj(
                  i ->
                      CompletableFuture.supplyAsync(
                              () -> instances.get(i % 2).execute(new Withdraw(account, 1)), threads)
                          .handle(
                              (result, failure) ->
                                  failure == null
                                      || !(failure.getCause() instanceof CommandRejectedException)))
              .toList();
      assertThat(tries.stream().filter(CompletableFuture::join)).hasSize(25);
    } finally {
      threads.shutdown();
    }
    assertThat(instance(decider).state(decider.boundary(new Deposit(account)))).isZero();
  }

  @ParameterizedTest
  @MethodSource("deciders")
  void stateIsLoadedAgainAfterAnErasure(Account decider) {
    var commands = instance(decider);
    var reader = instance(decider);
    Boundary boundary = decider.boundary(new Deposit(account));
    commands.execute(new Deposit(account, 5));
    assertThat(reader.state(boundary)).isEqualTo(5);

    client.retention().erase(boundary.stream);

    assertThatThrownBy(() -> commands.execute(new Withdraw(account, 5)))
        .isInstanceOf(CommandRejectedException.class);
    assertThat(commands.execute(new Deposit(account, 1)).state()).isEqualTo(1);
    assertThat(reader.state(boundary)).isEqualTo(1);
  }

  @Test
  void aRedactedEventFailsACommandUnlessTheDeciderSaysWhatItDoes() {
    var unaware = instance(new Account());
    var aware =
        instance(
            new Account() {
              @Override
              public Integer evolveRedacted(Integer balance, Redacted event) {
                return event.type().equals("Deposited") ? balance + 1 : balance;
              }
            });
    unaware.execute(new Deposit(account, 5));
    assertThat(aware.state(Boundary.stream(account))).isEqualTo(5);

    client
        .retention()
        .erase(ErasureRequest.newBuilder().setTag("account:" + account).setKeepFacts(true).build());

    assertThat(aware.execute(new Deposit(account, 10)).state()).isEqualTo(11);
    assertThatThrownBy(() -> unaware.execute(new Deposit(account, 1)))
        .hasMessageContaining("evolveRedacted");
  }

  @Test
  void aStreamWhoseEventsAreAllHiddenTakesCommands() {
    var commands = instance(new Account());
    commands.execute(new Deposit(account, 5));
    client
        .retention()
        .setMetadata(
            account, Expect.any(), StreamMetadata.newBuilder().setTruncateBefore(1).build());

    assertThat(commands.execute(new Deposit(account, 1)).state()).isEqualTo(1);
  }

  @ParameterizedTest
  @MethodSource("deciders")
  void aRepeatedCommandWritesNothingHoweverItWouldBeDecidedNow(Account decider) {
    var commands = instance(decider);
    long deposited =
        commands
            .withCommandId("in")
            .execute(new Deposit(account, 2, 3))
            .receipt()
            .orElseThrow()
            .position();
    long withdrawn =
        commands
            .withCommandId("out")
            .execute(new Withdraw(account, 5))
            .receipt()
            .orElseThrow()
            .position();

    for (var again : List.of(commands, instance(decider))) {
      for (Deposit deposit :
          List.of(
              new Deposit(account, 2, 3),
              new Deposit(account, 9),
              new Deposit(account, 1, 1, 1),
              new Deposit(account))) {
        assertThat(again.withCommandId("in").execute(deposit).receipt().orElseThrow())
            .matches(receipt -> receipt.repeated() && receipt.position() == deposited);
      }
      Result<Integer> wouldBeRejected =
          again.withCommandId("out").execute(new Withdraw(account, 5));
      assertThat(wouldBeRejected.receipt().orElseThrow().position()).isEqualTo(withdrawn);
      assertThat(wouldBeRejected.state()).isZero();
    }
    assertThatThrownBy(() -> commands.withCommandId("new").execute(new Withdraw(account, 5)))
        .isInstanceOf(CommandRejectedException.class);
    assertThat(client.admin().status().getHead()).isEqualTo(withdrawn);
  }

  @Test
  void anUnsatisfiedCommandIsWrittenAndItsRepeatWaitsAgain() {
    client.admin().putSubscription("absent", Filter.getDefaultInstance(), OnError.STOP);
    client.admin().pause("absent");
    client.admin().putPolicy(Policy.newBuilder().setName("stuck").addAll("absent").build());
    var commands = instance(new Account()).withPolicy("stuck").withCommandId("once");

    for (boolean repeated : List.of(false, true)) {
      assertThatThrownBy(() -> commands.execute(new Deposit(account, 1)))
          .isInstanceOfSatisfying(
              UnsatisfiedCommandException.class,
              failure -> {
                assertThat(failure.receipt().behind()).containsExactly("absent");
                assertThat(failure.receipt().repeated()).isEqualTo(repeated);
              });
    }
    assertThat(types(account)).hasSize(1);
  }

  @Test
  void aTimerCarriesTheRequestAndCanBeCancelled() {
    var commands = instance(new Account());
    commands.execute(new Remind(account, Duration.ofDays(1)));
    commands.execute(new Withdraw(account, 0));
    assertThat(client.schedules().list(account)).isEmpty();

    commands
        .withCommandId("request " + account)
        .withMetadata("by", "ada")
        .execute(new Remind(account, Duration.ZERO));

    var history = History.of(tidemark, AccountEvent.class).correlatedBy("request " + account);
    await().until(() -> history.toList().size() == 2);
    assertThat(history.toList())
        .allMatch(
            one ->
                one.metadata().equals(Map.of("by", "ada"))
                    && one.causationId().orElseThrow().equals("request " + account))
        .extracting(Recorded::event)
        .containsExactly(new Deposited(account, 0), new Reminded());
  }

  @Test
  void aTypeThatTheDeciderLacksStopsItsStreamButNotItsTags() {
    client.append(
        Append.to(
            account, Expect.any(), NewEvent.json("Frozen", "{}").withTags("account:" + account)));

    assertThatThrownBy(() -> instance(new Account()).execute(new Deposit(account, 1)))
        .isInstanceOf(UndecodableEventException.class)
        .hasMessageContaining("Frozen");
    assertThat(instance(new ByTag()).execute(new Deposit(account, 1)).state()).isEqualTo(1);
  }

  @ParameterizedTest
  @MethodSource("deciders")
  void stateCanBeHadAsOfAPositionOrATime(Account decider) {
    var commands = instance(decider);
    Boundary boundary = decider.boundary(new Deposit(account));
    commands.execute(new Deposit(account, 1));
    commands.execute(new Deposit(account, 2));
    Recorded<Deposited> first =
        History.of(tidemark, Deposited.class).tagged("account:" + account).toList().get(0);

    assertThat(commands.stateAt(boundary, first.position())).isEqualTo(1);
    assertThat(commands.stateAt(boundary, first.time())).isEqualTo(1);
    assertThat(commands.stateAt(boundary, first.time().minusMillis(1))).isZero();
  }

  record Total(int sum) {}

  @Test
  void rowsAreTypedInTheAnswerInQueriesAndInWatches() {
    client
        .admin()
        .putProjection(
            "totals",
            "fromCategory('account').foreachStream().when({$init: () => ({sum: 0, n: 0}), Deposited(s, e) { s.sum += e.data.amount; }}).indexBy('sum')",
            OnError.STOP);
    Rows<Total> totals = Rows.of(tidemark, "totals", Total.class);
    client
        .admin()
        .putPolicy(
            Policy.newBuilder()
                .setName("totalled")
                .addAll("totals")
                .setTimeout(com.google.protobuf.Duration.newBuilder().setSeconds(60))
                .build());
    var commands = instance(new Account()).withPolicy("totalled").returning(totals);
    Result<Integer> first = commands.execute(new Deposit(account, 7000));
    var seen = new CopyOnWriteArrayList<Optional<Total>>();

    try (var unused = totals.watch(account, seen::add)) {
      await().until(() -> !seen.isEmpty());
      commands.execute(new Deposit(account, 1));
      await().until(() -> seen.contains(Optional.of(new Total(7001))));
    }

    assertThat(first.row(totals, account)).contains(new Total(7000));
    assertThat(first.row(totals, "nobody")).isEmpty();
    assertThat(totals.where("sum", sum -> sum.above(7000)))
        .containsExactly(new Row<>(account, new Total(7001)));
    assertThat(totals.withPrefix(account)).hasSize(1);
    assertThatThrownBy(() -> Rows.of(tidemark, "totals", Instant.class).get(account))
        .hasMessageContainingAll(account, "totals");
  }

  @Test
  void aRepeatIsAnsweredAfterItsStreamIsDeletedForGood() {
    var warm = instance(new Account()).withCommandId(account);
    long position = warm.execute(new Deposit(account, 1)).receipt().orElseThrow().position();
    client.retention().tombstone(account, Expect.any());

    for (var commands : List.of(warm, instance(new Account()).withCommandId(account))) {
      assertThat(commands.execute(new Deposit(account, 1)).receipt().orElseThrow())
          .matches(receipt -> receipt.repeated() && receipt.position() == position);
    }
  }
}
