package dev.tidemark.client.internal.subscription;

import com.google.protobuf.ByteString;
import dev.tidemark.client.Append;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.internal.ApiAccess;
import dev.tidemark.client.internal.DerivedIds;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.CancelScheduleRequest;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.ScheduledEvent;
import dev.tidemark.v1.StreamWrite;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Gives the appends of one run of a handler the ids that every other run for the same event gives
 * them.
 *
 * <p>An append that meets a conflict gives its ids back, so a handler that decides again writes
 * under the ids that a rerun without the conflict would use. After any other rejection, an id is
 * kept for an event with the same data. That suits both a handler that tries again and one that
 * goes on.
 */
public final class OnceOnlyAppends {
  private final ApiAccess api;
  private final UUID seed;

  /** By stream and generated id, so that an event which is sent again is still a repeat. */
  private final Map<List<String>, String> derivedIds = new HashMap<>();

  /** The same append must stay the same object, which remembers an unknown outcome. */
  private final IdentityHashMap<Append, Append> derivedAppends = new IdentityHashMap<>();

  /** By stream and type: the occurrences that are in use. */
  private final Map<List<String>, BitSet> occurrences = new HashMap<>();

  private final Map<String, Runnable> releases = new HashMap<>();

  /** The ids of rejected events, by stream, type and data. */
  private final Map<List<Object>, Deque<String>> kept = new HashMap<>();

  private final Map<String, OnceOnlyAppends> byOtherLog = new HashMap<>();

  OnceOnlyAppends(ApiAccess api, UUID seed) {
    this.api = api;
    this.seed = seed;
  }

  /** For the appends of a handler of one log to another. */
  synchronized OnceOnlyAppends across(String from, String to) {
    return byOtherLog.computeIfAbsent(
        to, first -> new OnceOnlyAppends(api, DerivedIds.seedAcross(seed, from, to)));
  }

  /** Sends an append, with derived ids if this thread runs a handler that appends once. */
  public static Receipt send(String log, Append append, Function<Append, Receipt> sender) {
    OnceOnlyAppends once = HandlerThread.currentAppends(log);
    if (once == null) {
      return sender.apply(append);
    }
    try {
      return sender.apply(once.derive(append));
    } catch (RejectedException rejected) {
      once.giveBack(append, rejected);
      throw rejected;
    }
  }

  /** As {@link #send}. */
  public static CompletableFuture<Receipt> sendAsync(
      String log, Append append, Function<Append, CompletableFuture<Receipt>> sender) {
    OnceOnlyAppends once = HandlerThread.currentAppends(log);
    if (once == null) {
      return sender.apply(append);
    }
    var outcome = new CompletableFuture<Receipt>();
    var unused =
        sender
            .apply(once.derive(append))
            .handle(
                (receipt, failure) -> {
                  if (failure instanceof RejectedException rejected) {
                    once.giveBack(append, rejected);
                  }
                  return failure == null
                      ? outcome.complete(receipt)
                      : outcome.completeExceptionally(failure);
                });
    return outcome;
  }

  private synchronized Append derive(Append append) {
    return derivedAppends.computeIfAbsent(append, this::withDerivedIds);
  }

  private Append withDerivedIds(Append append) {
    AppendRequest.Builder request = api.requestOf(append).toBuilder().setRepeatsById(true);
    for (Slot slot : slotsOf(request)) {
      if (!api.hasChosenId(append, slot.id())) {
        slot.setId()
            .accept(
                derivedIds.computeIfAbsent(
                    List.of(slot.stream(), slot.id()),
                    key -> claim(slot.stream(), slot.type(), slot.data())));
      }
    }
    return api.withChosenIds(append, request);
  }

  private String claim(String stream, String type, ByteString data) {
    Deque<String> rejected = kept.get(List.<Object>of(stream, type, data));
    if (rejected != null && !rejected.isEmpty()) {
      return rejected.remove();
    }
    BitSet used = occurrences.computeIfAbsent(List.of(stream, type), first -> new BitSet());
    int occurrence = used.nextClearBit(0);
    used.set(occurrence);
    String id = DerivedIds.idOf(seed, stream, type, occurrence).toString();
    releases.put(id, () -> used.clear(occurrence));
    return id;
  }

  /** Keeps the ids of an append that an earlier call has written, or may have. */
  private synchronized void giveBack(Append append, RejectedException rejection) {
    Append derived = derivedAppends.get(append);
    if (derived == null || api.isInDoubt(derived)) {
      return;
    }
    derivedAppends.remove(append);
    for (Slot slot : slotsOf(api.requestOf(derived).toBuilder())) {
      Runnable release = releases.get(slot.id());
      if (release == null || !derivedIds.values().remove(slot.id())) {
        continue; // The id is the user's own.
      }
      if (DerivedIds.areFreedBy(rejection.reason())) {
        release.run();
      } else {
        kept.computeIfAbsent(
                List.of(slot.stream(), slot.type(), slot.data()), first -> new ArrayDeque<>())
            .add(slot.id());
      }
    }
  }

  /** Something in a request that has an id: an event, a schedule or a cancellation. */
  private record Slot(
      String stream, String type, ByteString data, String id, Consumer<String> setId) {
    Slot(String stream, NewEvent.Builder event) {
      this(stream, event.getType(), event.getData(), event.getId(), event::setId);
    }
  }

  private static List<Slot> slotsOf(AppendRequest.Builder request) {
    var slots = new ArrayList<Slot>();
    for (StreamWrite.Builder write : request.getWritesBuilderList()) {
      write.getEventsBuilderList().forEach(event -> slots.add(new Slot(write.getStream(), event)));
      if (write.hasPutSchedule()) {
        ScheduledEvent.Builder put = write.getPutScheduleBuilder();
        slots.add(new Slot(DerivedIds.ofSchedules(put.getStream()), put.getEventBuilder()));
      } else if (write.hasCancelSchedule()) {
        CancelScheduleRequest.Builder cancel = write.getCancelScheduleBuilder();
        slots.add(
            new Slot(
                DerivedIds.ofSchedules(cancel.getStream()),
                "",
                cancel.getNameBytes(),
                cancel.getId(),
                cancel::setId));
      }
    }
    return slots;
  }
}
