package dev.tidemark.policy.catalog;

import static dev.tidemark.policy.catalog.Edits.deletePolicy;
import static dev.tidemark.policy.catalog.Edits.deletePropagator;
import static dev.tidemark.policy.catalog.Edits.handlerFailed;
import static dev.tidemark.policy.catalog.Edits.poison;
import static dev.tidemark.policy.catalog.Edits.policy;
import static dev.tidemark.policy.catalog.Edits.projection;
import static dev.tidemark.policy.catalog.Edits.put;
import static dev.tidemark.policy.catalog.Edits.reset;
import static dev.tidemark.policy.catalog.Edits.retry;
import static dev.tidemark.policy.catalog.Edits.skip;
import static dev.tidemark.policy.catalog.Edits.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.tidemark.policy.catalog.Refusal.Kind;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Consumption;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.FakeLeader;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CatalogChangesTest {
  private final FakeLeader leader = new FakeLeader(10);

  @BeforeEach
  void defineShop() {
    leader.commit(projection("totals", "v1", true), subscription("billing", true, "a", "b"));
  }

  @Test
  void refusesUnsafeAndReservedNames() {
    for (String name : List.of("", "none", "../up", "two words", "-flag", "café", "a,b")) {
      assertRefused(put(policy(name, "totals")), Kind.INVALID, "name");
      assertRefused(subscription(name, false), Kind.INVALID, "name");
    }
    assertRefused(projection("x".repeat(65), "v1", false), Kind.LIMIT_EXCEEDED, "limit is 64");
    leader.commit(projection("x".repeat(64), "v1", false));
  }

  @Test
  void refusesPoliciesThatMakeNoSense() {
    assertRefused(put(policy("p")), Kind.INVALID, "asks for nothing");
    assertRefused(put(policy("p", "nobody")), Kind.UNKNOWN_PROPAGATOR, "nobody");
    assertRefused(put(policy("p", "totals", "totals")), Kind.INVALID, "twice");
    assertRefused(put(policy("p").addAnyOf("totals")), Kind.INVALID, "from 1 to 1");
    assertRefused(put(policy("p").addAnyOf("totals").setAny(2)), Kind.INVALID, "from 1 to 1");
    assertRefused(put(policy("p", "totals").setAny(1)), Kind.INVALID, "no propagators");
    assertRefused(put(policy("p").setReplicas(-1)), Kind.INVALID, "replicas");
    assertRefused(put(policy("p", "totals").setTimeoutMillis(-1)), Kind.INVALID, "negative");
    assertRefused(
        put(policy("p", "totals").setTimeoutMillis(Long.MAX_VALUE)),
        Kind.LIMIT_EXCEEDED,
        "timeout");
    assertRefused(deletePolicy("p"), Kind.UNKNOWN_POLICY, "no policy");
    assertRefused(Change.getDefaultInstance(), Kind.INVALID, "empty");
  }

  @Test
  void selectsByNameOrByEachStreamsLongestPrefix() {
    leader.commit(
        put(policy("orders", "totals").addStreamPrefixes("order-").clearTimeoutMillis()),
        put(policy("vip", "billing").addStreamPrefixes("order-vip-")));

    List<String> streams = List.of("order-vip-1", "order-2", "order-3", "cart-1");
    assertThat(PolicyLookup.select(leader.catalog, "", streams))
        .isEqualTo(leader.policies("vip", "orders"));
    assertThat(PolicyLookup.select(leader.catalog, "vip", streams))
        .isEqualTo(leader.policies("vip"));
    assertThat(PolicyLookup.select(leader.catalog, "none", streams)).isEmpty();
    assertThat(PolicyLookup.select(leader.catalog, "other", streams)).isNull();
    assertThat(leader.policies("orders").get(0).getTimeoutMillis()).isEqualTo(5000);
    assertRefused(
        put(policy("rival", "totals").addStreamPrefixes("order-")), Kind.WRONG_STATE, "\"orders\"");
  }

  @Test
  void guardsDefinitionsThatOthersRelyOn() {
    leader.commit(put(policy("checkout", "totals")));

    assertRefused(deletePropagator("totals"), Kind.WRONG_STATE, "checkout");
    assertRefused(subscription("totals", false), Kind.WRONG_STATE, "is a projection");
    assertRefused(projection("billing", "v1", false), Kind.WRONG_STATE, "is a subscription");
    assertRefused(subscription("billing", true, "c"), Kind.WRONG_STATE, "filter cannot change");
  }

  @Test
  void onlyANewSourceStartsANewGeneration() {
    Catalog before = leader.catalog;
    long generation = leader.entry("totals").getGeneration();

    leader.commit(projection("totals", "v1", true), subscription("billing", true, "b", "a"));
    assertThat(leader.catalog).isSameAs(before);
    leader.commit(projection("totals", "v1", false));
    assertThat(leader.entry("totals").getGeneration()).isEqualTo(generation);
    leader.commit(projection("totals", "v2", false));
    long next = leader.catalog.getVersion();
    assertThat(leader.entry("totals").getGeneration()).isEqualTo(generation);
    assertThat(leader.entry("totals").getNext().getGeneration()).isEqualTo(next);

    assertRefused(promote(next + 1), Kind.WRONG_STATE, "replaced");
    leader.commit(promote(next), promote(next));
    assertThat(leader.entry("totals").getProjection().getSource()).isEqualTo("v2");
    assertThat(leader.entry("totals").getGenerationHead()).isEqualTo(FakeLeader.HEAD);
    assertThat(leader.entry("totals").getEmission().getOrigin()).isEqualTo(generation);
  }

  @Test
  void theEmissionMarkMovesOnceAndOnlyForTheVersionThatServes() {
    long generation = leader.entry("totals").getGeneration();
    leader.commit(projection("totals", "v2", false), emitted(generation, 0, 5));

    assertRefused(emitted(generation, 0, 5), Kind.WRONG_STATE, "moved on");
    assertRefused(
        emitted(leader.entry("totals").getNext().getGeneration(), 1, 6),
        Kind.WRONG_STATE,
        "moved on");
    leader.commit(Change.newBuilder().setPause("totals").build());
    assertRefused(emitted(generation, 1, 6), Kind.WRONG_STATE, "moved on");
    assertThat(leader.entry("totals").getEmission().getThrough()).isEqualTo(5);
  }

  private static Change promote(long generation) {
    return Change.newBuilder()
        .setPromote(Change.Promote.newBuilder().setName("totals").setGeneration(generation))
        .build();
  }

  private static Change emitted(long generation, long sequence, long through) {
    return Change.newBuilder()
        .setEmitted(
            Change.Emitted.newBuilder()
                .setName("totals")
                .setGeneration(generation)
                .setSequence(sequence)
                .setThrough(through))
        .build();
  }

  @Test
  void boundsTheCatalog() {
    assertRefused(
        projection("big", "é".repeat(32 * 1024 + 1), false), Kind.LIMIT_EXCEEDED, "65536");
    for (int i = 2; i < CatalogLimits.MAX_PROPAGATORS; i++) {
      leader.commit(subscription("s" + i, false));
    }
    for (int i = 0; i < CatalogLimits.MAX_POLICIES; i++) {
      leader.commit(put(policy("p" + i, "totals")));
    }

    assertRefused(subscription("extra", false), Kind.LIMIT_EXCEEDED, "256");
    assertRefused(put(policy("extra", "totals")), Kind.LIMIT_EXCEEDED, "256");
    leader.commit(put(policy("p0", "billing")), subscription("s2", true));
  }

  @Test
  void faultsInsteadOfParkingOnceTheListIsFull() {
    String error = "😀".repeat(5000);
    for (int position = 1; position <= CatalogLimits.MAX_UNAPPLIED + 1; position++) {
      leader.commit(
          handlerFailed(
              leader.entry("totals"), poison(position).toBuilder().setError(error).build(), false));
    }

    Propagator totals = leader.entry("totals");
    assertThat(totals.getUnappliedCount()).isEqualTo(CatalogLimits.MAX_UNAPPLIED);
    assertThat(totals.getFault().getPosition()).isEqualTo(CatalogLimits.MAX_UNAPPLIED + 1);
    assertThat(totals.getFault().getError()).hasSizeLessThanOrEqualTo(512).endsWith("😀...");
    assertThat(totals.getSerializedSize()).isLessThan(80 * 1024);
    assertRefused(skip("totals"), Kind.LIMIT_EXCEEDED, "1000");
  }

  @Test
  void underTheEarlierRulesARetryRebuildsAProjectionAndKeepsOnlyWhatWasSkipped() {
    Propagator before = leader.entry("totals");
    Change failure = handlerFailed(before, poison(7), false);
    leader.commit(failure, failure, handlerFailed(before, poison(3), false), skip("totals", 7));

    Propagator after = underEarlierRules(retry("totals"));

    assertThat(after.getGeneration()).isGreaterThan(before.getGeneration());
    assertThat(after.getUnappliedList()).extracting(Poison::getPosition).containsExactly(7L);
  }

  @Test
  void aRetryBeginsARepairWhichASkipOfItsEventCallsOff() {
    Propagator before = leader.entry("totals");
    leader.commit(handlerFailed(before, poison(3), false), retry("totals"));
    assertThat(leader.entry("totals").getGeneration()).isEqualTo(before.getGeneration());
    assertThat(leader.entry("totals").getRepair().getRetriedList()).containsExactly(3L);
    var finish =
        Change.FinishRepair.newBuilder()
            .setName("totals")
            .setGeneration(before.getGeneration())
            .setRepair(leader.entry("totals").getRepair().getId());

    leader.commit(skip("totals", 3));

    assertThat(leader.entry("totals").hasRepair()).isFalse();
    assertRefused(
        Change.newBuilder().setFinishRepair(finish).build(), Kind.WRONG_STATE, "moved on");
  }

  @Test
  void aFailureOnOneNodeFaultsAndOnlyTheEarlierRulesRebuildToSkipIt() {
    Propagator before = leader.entry("totals");
    leader.commit(handlerFailed(before, poison(7), true));
    assertThat(leader.entry("totals").getFault().getPosition()).isEqualTo(7);
    assertThat(underEarlierRules(skip("totals")).getGeneration())
        .isGreaterThan(before.getGeneration());

    leader.commit(skip("totals"));

    assertThat(leader.entry("totals").hasFault()).isFalse();
    assertThat(leader.entry("totals").getGeneration()).isEqualTo(before.getGeneration());
    assertUnapplied("totals", 7, Poison.State.SKIPPED);
  }

  private Propagator underEarlierRules(Change change) {
    return CatalogChanges.applyWithoutRepairs(leader.catalog, change, 100, 0)
        .catalog()
        .getPropagatorsOrThrow("totals");
  }

  @Test
  void oneOfTwoRacingConsumersWinsAndMayRepeatItself() {
    Change first = Edits.attach(leader.entry("billing"), "first");
    Change second = Edits.attach(leader.entry("billing"), "second");

    leader.commit(first, first);
    assertRefused(second, Kind.WRONG_STATE, "another consumer");
    leader.commit(Edits.detach(Edits.lease(leader.entry("billing")), 0));

    assertRefused(first, Kind.WRONG_STATE, "another consumer");
    assertThat(consumption().getEpoch()).isEqualTo(1);
  }

  @Test
  void epochsSurviveResetAndDelete() {
    Change.Lease old = leader.attach("billing");
    leader.commit(reset("billing"));
    assertThat(leader.attach("billing").getEpoch()).isEqualTo(2);

    leader.commit(deletePropagator("billing"), subscription("billing", false));

    assertThat(leader.attach("billing").getEpoch()).isEqualTo(3);
    assertRefused(Edits.checkpoint(old, 5), Kind.WRONG_STATE, "reset or replaced");
  }

  @Test
  void aHolderThatGaveNoAccountMayHaveDeliveredEverything() {
    leader.commit(Edits.detach(leader.attach("billing"), 5));
    Change.Lease silent = leader.attach("billing");
    assertThat(consumption().getDeliveredThrough()).isEqualTo(5);

    leader.commit(Edits.expire(silent));
    leader.attach("billing");

    assertThat(consumption().getDeliveredThrough()).isEqualTo(FakeLeader.HEAD);
    assertRefused(Edits.detach(silent, 9), Kind.WRONG_STATE, "epoch 2");
  }

  @Test
  void onlyThreeStrikesRunningOnOneEventParkIt() {
    Change strike = Edits.strike(leader.attach("billing"), 3, 4);
    leader.commit(strike, strike, strike);
    assertThat(consumption().getStrikes()).isEqualTo(1);
    leader.strike("billing", 4, 1);
    leader.strike("billing", 9, 2);
    assertThat(leader.entry("billing").getUnappliedList()).isEmpty();

    leader.strike("billing", 9, 1);

    assertUnapplied("billing", 9, Poison.State.PARKED);
  }

  @Test
  void aParkedEventSurvivesARestartDuringItsReplay() {
    leader.strike("billing", 10, 3);
    Change.Lease crashed = leader.attach("billing");
    leader.commit(
        Edits.checkpoint(crashed, 1000),
        retry("billing"),
        Edits.checkpoint(crashed, 500),
        Edits.expire(crashed));

    Change.Lease next = leader.attach("billing");
    assertRefused(Edits.replayed(crashed, 10), Kind.WRONG_STATE, "not the current one");
    assertUnapplied("billing", 10, Poison.State.RETRYING);
    leader.commit(Edits.replayed(next, 10));

    assertThat(leader.entry("billing").getUnappliedList()).isEmpty();
    assertThat(consumption().getCheckpoint()).isEqualTo(1000);
  }

  @Test
  void aReplayThatKeepsFailingIsParkedAgain() {
    leader.strike("billing", 10, 3);
    leader.commit(retry("billing"));

    for (int i = 0; i < 3; i++) {
      leader.commit(Edits.strike(leader.attach("billing"), 1000, 10));
    }

    assertUnapplied("billing", 10, Poison.State.PARKED);
  }

  private Consumption consumption() {
    return leader.entry("billing").getConsumption();
  }

  private void assertUnapplied(String name, long position, Poison.State state) {
    assertThat(leader.entry(name).getUnappliedList())
        .extracting(Poison::getPosition, Poison::getState)
        .containsExactly(tuple(position, state));
  }

  private void assertRefused(Change change, Kind kind, String words) {
    Catalog before = leader.catalog;
    Refusal refusal = leader.offer(change);
    assertThat(refusal).isNotNull();
    assertThat(refusal.kind()).isEqualTo(kind);
    assertThat(refusal.message()).contains(words);
    assertThat(leader.catalog).isSameAs(before);
  }
}
