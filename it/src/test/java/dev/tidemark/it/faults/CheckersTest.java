package dev.tidemark.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each test spoils a sound history in one way, and the checker for that guarantee must object. */
class CheckersTest {
  private static final String A = "account-1";
  private static final String B = "account-2";
  private static final String TALLY = Schema.TALLY;

  private final Entry a0 = new Entry(1, A, 0, id(1), true);
  private final Entry a1 = new Entry(2, A, 1, id(2), true);
  private final Entry b0 = new Entry(3, B, 0, id(3), true);
  private final Entry b1 = new Entry(4, B, 1, id(4), true);
  private final List<Entry> log = List.of(a0, a1, b0, b1);
  private final Tally tallyOfA = Tally.EMPTY.after(a0).after(a1);
  private final Map<String, Tally> tallies =
      Map.of(A, tallyOfA, B, Tally.EMPTY.after(b0).after(b1));

  private final Request transfer =
      new Request(List.of(write(A, Request.NONE, 1, 2), write(B, Request.ANY, 3)), "projected");
  private final Request winner = request("none", write(B, 0, 4));
  private final Request loser = request("none", write(B, 0, 5));
  private final History history = new History();

  CheckersTest() {
    call(transfer, satisfied(3, false, TALLY));
    call(transfer, satisfied(3, true, TALLY));
    call(winner, committed(4, 1L));
    call(loser, rejected("CONFLICT"));
    call(request("none", write(A, Request.ANY, 6)), Answer.without(Answer.Outcome.UNKNOWN, ""));
    history.partialRepeats.add(
        new Call(0, 1, rejected("PARTIAL_REPEAT"), request("none", write(A, Request.NONE, 1, 7))));
    look(Look.Source.STREAM_READ, a1);
    look(Look.Source.LOG_READ, b0);
    query(tallyOfA);
    history.rereads.add(a0);
    feed("", 0, true, a0, a1, b0, b1);
    feed(B, 1, false, b0);
    everyReplicaHas(a0, a1, b0, b1);
    history.rows.addAll(log);
    history.selects.add(new Sql.Select(10, a1.id(), true));
    history.calmFrom = 100;
  }

  @Test
  void aSoundHistoryPasses() {
    assertThat(Checker.checkAll(history))
        .containsOnlyKeys(
            "Durable",
            "Atomic",
            "Once",
            "Fresh",
            "Truthful",
            "Gapless",
            "Isolated",
            "Deterministic",
            "Derived",
            "Sql")
        .allSatisfy((name, violations) -> assertThat(violations).as(name).isEmpty());
  }

  @Test
  void aDerivedEventIsMissingRepeatedOrFromAnOldVersion() {
    var first = new Entry(1, A, 0, id(Tally.LARGE), true);
    var second = new Entry(2, A, 1, id(Tally.LARGE + 1), true);
    everyReplicaHas(first, second, receipt(first, 1), receipt(second, 2));
    assertThat(Checker.checkAll(history).get("Derived")).isEmpty();

    everyReplicaHas(first, second, receipt(first, 1));
    violates("Derived", "nothing was emitted");
    everyReplicaHas(first, second, receipt(first, 1), receipt(first, 2));
    violates("Derived", "was due");
    everyReplicaHas(first, second, receipt(first, 2), receipt(second, 1));
    violates("Derived", "an old version");
  }

  private static Entry receipt(Entry cause, int version) {
    return new Entry(
        cause.position() + 2,
        Tally.RECEIPTS,
        cause.revision(),
        UUID.randomUUID(),
        true,
        new Entry.Cause(cause.id(), version));
  }

  @Test
  void anAcknowledgedAppendIsLost() {
    everyReplicaHas(a0, a1, b0);
    violates("Durable", "what was acknowledged");
  }

  @Test
  void anAppendIsNotWhereItsAnswerSaid() {
    call(winner, committed(2, 1L));
    violates("Durable", "what was acknowledged");
    violates("Once", "another position");
  }

  @Test
  void oneReplicaDiffers() {
    history.replicas.put("n2", new History.Replica(List.of(a0, a1, b0), tallies));
    violates("Durable", "n2's log differs from position 4");
  }

  @Test
  void theLogHasAHole() {
    everyReplicaHas(a0, a1, b0, new Entry(5, B, 1, id(4), true));
    violates("Durable", "hole");
  }

  @Test
  void aDamagedRecordIsServed() {
    history.rereads.add(new Entry(1, A, 0, id(1), false));
    violates("Durable", "what was read");
  }

  @Test
  void halfAnAppendIsWritten() {
    everyReplicaHas(a0, a1);
    violates("Atomic", "not written in one piece");
  }

  @Test
  void aReadSeesOneStreamOfTwo() {
    look(Look.Source.LOG_READ, a1);
    violates("Atomic", "part of an append");
  }

  @Test
  void bothRacersWin() {
    everyReplicaHas(a0, a1, b0, b1, new Entry(5, B, 2, id(5), true));
    violates("Atomic", "against its expectation");
  }

  @Test
  void neitherRacerWins() {
    everyReplicaHas(a0, a1, b0);
    violates("Atomic", "nobody won");
  }

  @Test
  void anEventComesFromNowhere() {
    everyReplicaHas(a0, a1, b0, b1, new Entry(5, B, 3, id(99), true));
    violates("Atomic", "no append accounts");
    violates("Atomic", "out of sequence");
  }

  @Test
  void aRepeatIsWrittenAgain() {
    everyReplicaHas(a0, a1, b0, b1, new Entry(5, B, 2, id(4), true));
    violates("Once", "written twice");
  }

  @Test
  void aRepeatIsNotReportedAsOne() {
    call(transfer, satisfied(3, false, TALLY));
    violates("Once", "both claim");
  }

  @Test
  void aRepeatSkipsItsPolicy() {
    call(transfer, committed(3, 1L, 0L));
    violates("Once", "did not wait");
    violates("Truthful", "without regard to its policy");
  }

  @Test
  void aPartialRepeatIsAccepted() {
    history.partialRepeats.add(
        new Call(0, 1, committed(2, 1L), request("none", write(A, Request.NONE, 1, 8))));
    violates("Once", "partial repeat");
  }

  @Test
  void aReadIsStale() {
    look(Look.Source.STREAM_READ, a0);
    violates("Fresh", "position 2 was due");
  }

  @Test
  void aQueryIsStale() {
    query(Tally.EMPTY.after(a0));
    violates("Fresh", "position 2 was due");
  }

  @Test
  void aWrittenAppendIsRejected() {
    call(winner, rejected("DISK_FULL"));
    violates("Truthful", "rejected, but written");
  }

  @Test
  void anAppendIsRejectedForNoCause() {
    call(loser, rejected("UNKNOWN_POLICY"));
    violates("Truthful", "without cause");
  }

  @Test
  void anAppendIsNeverAnswered() {
    call(loser, Answer.without(Answer.Outcome.UNANSWERED, ""));
    violates("Truthful", "no outcome by its deadline");
  }

  @Test
  void anAppendIsAnsweredLate() {
    history.calls.add(new Call(0, Truthful.LIMIT_MILLIS + 1, rejected("CONFLICT"), loser));
    violates("Truthful", "no outcome by its deadline");
  }

  @Test
  void aReadIsNeverAnswered() {
    history.unansweredLooks.add("a read");
    violates("Truthful", "unanswered");
  }

  @Test
  void satisfiedThoughNothingPassed() {
    call(transfer, satisfied(3, true));
    violates("Truthful", "policy was not met");
  }

  @Test
  void aSubscriberMissesAnEvent() {
    feed("", 0, false, a0, b0);
    violates("Gapless", b0 + " where " + a1);
  }

  @Test
  void aSubscriberGetsAnEventTwice() {
    feed("", 0, false, a0, a0);
    violates("Gapless", a0 + " where " + a1);
  }

  @Test
  void aSubscriberGetsAnUncommittedEvent() {
    feed(B, 3, false, b1, new Entry(5, B, 2, id(5), true));
    violates("Gapless", "where nothing was due");
  }

  @Test
  void aSubscriberStopsShort() {
    feed(B, 0, true, b0);
    violates("Gapless", "was given nothing");
  }

  @Test
  void anAppendWaitsForAPropagatorOfAnotherPolicy() {
    call(transfer, unsatisfied(List.of(TALLY), List.of(Schema.DEAD)));
    violates("Isolated", "does not name");
  }

  @Test
  void unsatisfiedThoughItsOwnPropagatorsPassed() {
    call(transfer, unsatisfied(List.of(TALLY), List.of()));
    violates("Isolated", "had passed");
  }

  @Test
  void aHealthyPolicyMayTimeOutOnlyDuringFaults() {
    Answer timedOut = unsatisfied(List.of(), List.of(TALLY));
    call(transfer, timedOut);
    aSoundHistoryPasses();
    history.calls.add(new Call(history.calmFrom, history.calmFrom + 1, timedOut, transfer));
    violates("Isolated", "was healthy");
  }

  @Test
  void aReplicaHasAppliedAnEventTwice() {
    var wrong = new HashMap<>(tallies);
    wrong.put(A, tallyOfA.after(a1));
    history.replicas.put("n2", new History.Replica(log, wrong));
    violates("Deterministic", "n2 has");
  }

  @Test
  void aQueryGivesAStateThatSkippedAnEvent() {
    query(Tally.EMPTY.after(a1));
    violates("Deterministic", "no prefix of the log");
  }

  @Test
  void theSinkAppliesAnEventTwice() {
    history.rows.add(b1);
    violates("Sql", "applied twice");
  }

  @Test
  void theSinkLosesAnEvent() {
    history.rows.remove(a1);
    violates("Sql", "never applied: " + a1);
  }

  @Test
  void theSinkAppliesAnEventLate() {
    history.rows.remove(a1);
    history.rows.add(a1);
    violates("Sql", "out of order");
  }

  @Test
  void theSinkStoresOtherValuesThanTheEventHas() {
    history.rows.add(new Entry(1, A, 0, id(1), false));
    violates("Sql", "no selected event");
  }

  @Test
  void aSelectMissesASatisfiedAppend() {
    history.selects.add(new Sql.Select(10, a1.id(), false));
    violates("Sql", "not visible");
  }

  private void violates(String guarantee, String words) {
    assertThat(Checker.checkAll(history).get(guarantee)).anyMatch(text -> text.contains(words));
  }

  private void everyReplicaHas(Entry... entries) {
    for (String node : List.of("n1", "n2", "n3")) {
      history.replicas.put(node, new History.Replica(List.of(entries), tallies));
    }
  }

  private void call(Request request, Answer answer) {
    int time = history.calls.size();
    history.calls.add(new Call(time, time + 1, answer, request));
  }

  private void look(Look.Source source, Entry newest) {
    history.looks.add(
        new Look(10, source, "n1", A, a1.id(), newest.position(), newest, Tally.EMPTY));
  }

  private void query(Tally tally) {
    history.looks.add(new Look(10, Look.Source.QUERY, "n1", A, a1.id(), tally.last(), null, tally));
  }

  private void feed(String prefix, long after, boolean complete, Entry... entries) {
    history.feeds.add(new Feed("a subscriber", prefix, after, complete, List.of(entries)));
  }

  private static UUID id(int number) {
    return new UUID(0, number);
  }

  private static Request.Write write(String stream, long expected, int... ids) {
    return new Request.Write(
        stream, expected, IntStream.of(ids).mapToObj(CheckersTest::id).toList());
  }

  private static Request request(String policy, Request.Write write) {
    return new Request(List.of(write), policy);
  }

  private static Answer committed(long position, Long... revisions) {
    return new Answer(
        Answer.Outcome.COMMITTED, "", position, List.of(revisions), false, List.of(), List.of(), 0);
  }

  private static Answer satisfied(long position, boolean replayed, String... passed) {
    return new Answer(
        Answer.Outcome.SATISFIED,
        "",
        position,
        List.of(1L, 0L),
        replayed,
        List.of(passed),
        List.of(),
        0);
  }

  private static Answer unsatisfied(List<String> passed, List<String> behind) {
    return new Answer(
        Answer.Outcome.UNSATISFIED, "TIMED_OUT", 3, List.of(1L, 0L), true, passed, behind, 0);
  }

  private static Answer rejected(String reason) {
    return Answer.without(Answer.Outcome.REJECTED, reason);
  }
}
