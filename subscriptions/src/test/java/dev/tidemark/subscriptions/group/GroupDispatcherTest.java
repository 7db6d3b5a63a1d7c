package dev.tidemark.subscriptions.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.proto.Group;
import dev.tidemark.runtime.Clock;
import dev.tidemark.subscriptions.retry.RetrySchedule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Random members, verdicts and timeouts. */
class GroupDispatcherTest {
  private record InHand(GroupDispatcher.Member seat, Event event) {}

  @Test
  void aMemberThatTheNodeCutsOffUsesUpNoRetry() {
    var dispatcher = dispatcherOf(Group.getDefaultInstance());
    var body = new NewEvent(UUID.randomUUID(), "T", new byte[0], new byte[0], List.of(), "a/b", 0);
    dispatcher.add(new Event(1, "s", 0, 0, body), false, "s");

    GroupDispatcher.Member cutOff = dispatcher.join("", 1, () -> 1);
    assertThat(dispatcher.dispatch(0, 1, 1)).hasSize(1);
    dispatcher.release(cutOff);
    assertThat(dispatcher.toSetAside(1)).isEmpty();

    GroupDispatcher.Member died = dispatcher.join("", 1, () -> 1);
    assertThat(dispatcher.dispatch(0, 1, 1)).hasSize(1);
    dispatcher.leave(died);
    assertThat(dispatcher.toSetAside(1)).hasSize(1);
  }

  @Property(tries = 300, seed = "71")
  void progressIsExactAndPinnedStreamsStayInOrder(@ForAll long seed) {
    var random = new Random(seed);
    var strategy = Group.Strategy.forNumber(random.nextInt(3));
    var dispatcher =
        dispatcherOf(
            Group.newBuilder()
                .setStrategy(strategy)
                .setMaxRetries(2)
                .setMessageTimeoutMillis(20)
                .build());
    var seats = new ArrayList<GroupDispatcher.Member>();
    var unfinished = new TreeMap<Long, Event>();
    var inHand = new ArrayList<InHand>();
    var deliveries = new HashMap<Long, Integer>();
    var unreported = new TreeSet<Long>();
    long last = 0;
    for (int step = 0; step < 400 || !unfinished.isEmpty(); step++) {
      assertThat(step).as("steps until every event has left").isLessThan(20_000);
      long now = TimeUnit.MILLISECONDS.toNanos(step);
      int choice = random.nextInt(100);
      if (choice < 25 && step < 400) {
        var body =
            new NewEvent(
                UUID.randomUUID(), "Noted", new byte[0], new byte[0], List.of(), "text/plain", 0);
        last += 1 + random.nextInt(2);
        unfinished.put(last, new Event(last, "s" + random.nextInt(4), 0, 0, body));
        unreported.add(last);
        dispatcher.add(unfinished.get(last), false, unfinished.get(last).stream());
      } else if (choice < 30 && seats.size() < 3) {
        seats.add(dispatcher.join("", 1 + random.nextInt(4), () -> random.nextInt(4)));
      } else if (choice < 33 && !seats.isEmpty()) {
        GroupDispatcher.Member gone = seats.remove(random.nextInt(seats.size()));
        dispatcher.leave(gone);
        inHand.removeIf(held -> held.seat() == gone);
      } else if (choice < 40) {
        dispatcher
            .toSetAside(2)
            .forEach(
                poison -> {
                  dispatcher.wasSetAside(poison.getPosition());
                  unfinished.remove(poison.getPosition());
                });
      } else if (choice < 80 && !inHand.isEmpty()) {
        InHand held = inHand.remove(random.nextInt(inHand.size()));
        long position = held.event().position();
        MemberAnswer verdict =
            random.nextBoolean()
                ? MemberAnswer.ACK
                : List.of(MemberAnswer.values()).get(random.nextInt(4));
        boolean decided =
            dispatcher.toSetAside(1000).stream()
                .anyMatch(poison -> poison.getPosition() == position);
        dispatcher.answer(held.seat(), verdict, position, "", -1);
        if (verdict == MemberAnswer.ACK && !decided) {
          unfinished.remove(position);
        }
      }
      dispatcher.expire(now);
      dispatcher
          .dispatch(now, 1 + random.nextInt(8), random.nextInt(2000))
          .forEach(
              (seat, items) ->
                  items.forEach(
                      item -> {
                        assertThat(unfinished).containsKey(item.position());
                        Event event = unfinished.get(item.position());
                        assertThat(item.retries())
                            .isEqualTo(deliveries.merge(event.position(), 1, Integer::sum) - 1)
                            .isLessThanOrEqualTo(2);
                        if (strategy == Group.Strategy.PINNED) {
                          assertThat(unfinished.headMap(event.position()).values())
                              .noneMatch(earlier -> earlier.stream().equals(event.stream()));
                        }
                        inHand.add(new InHand(seat, event));
                      }));
      assertThat(dispatcher.takeFinished()).allMatch(unreported::remove);
      assertThat(unreported).isEqualTo(unfinished.keySet());
      assertThat(dispatcher.activity().members())
          .allMatch(share -> share.inFlight() <= share.maxInFlight());
    }
  }

  @Example
  void aReplayedEventThatKeepsKillingTheOnlyMemberIsParkedAgain() {
    var dispatcher = dispatcherOf(Group.newBuilder().setMaxRetries(2).build());
    var body =
        new NewEvent(
            UUID.randomUUID(), "Noted", new byte[0], new byte[0], List.of(), "text/plain", 0);
    for (int death = 0; death < 3; death++) {
      dispatcher.clear();
      GroupDispatcher.Member seat = dispatcher.join("", 1, () -> 1);
      dispatcher.add(new Event(7, "s", 0, 0, body), true, "s");
      assertThat(dispatcher.dispatch(0, 1, 1).get(seat).get(0).retries()).isEqualTo(death);
      dispatcher.leave(seat);
    }

    assertThat(dispatcher.toSetAside(1)).singleElement().matches(event -> event.getPosition() == 7);
  }

  private static GroupDispatcher dispatcherOf(Group group) {
    return new GroupDispatcher(group, new RetrySchedule(0, List.of(), Clock.SYSTEM));
  }
}
