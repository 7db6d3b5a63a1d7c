package dev.tidemark.log.append;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.Candidates;
import dev.tidemark.log.index.Index;
import dev.tidemark.log.record.ErasureNotice;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Looks up in the index what an {@link ErasureOrder} reaches, and makes a notice for each stream.
 */
final class ErasureTargets {
  private final Index index;
  private final ErasureOrder order;
  private final long head;

  /** By the stream that they belong to, or go with. */
  private final Map<String, List<EventHeader>> byStream = new LinkedHashMap<>();

  private int events;

  ErasureTargets(Index index, ErasureOrder order, long head) {
    this.index = index;
    this.order = order;
    this.head = head;
    order.positions().stream()
        .filter(at -> at >= 1 && at <= head)
        .distinct()
        .sorted()
        .forEach(this::add);
    if (!order.tagHash().isEmpty()) {
      IndexKey tag = IndexKey.ofHex(order.tagHash());
      for (IndexKey key : List.of(tag, IndexKey.scheduledWith(tag))) {
        Candidates tagged = new Candidates.Finder(index, 1, head).indexKey(key);
        for (long at = tagged.skip(1); at <= head && excess() == null; at = tagged.skip(at + 1)) {
          add(at);
        }
      }
    }
  }

  private void add(long position) {
    EventHeader header = index.headers().at(position);
    if (!SystemEvents.isControl(header.stream())) {
      byStream
          .computeIfAbsent(SystemEvents.subjectOf(header.stream()), first -> new ArrayList<>())
          .add(header);
      events++;
    }
  }

  /** Null if the erasure can be carried out. */
  @Nullable AppendResult refusal() {
    return !order.tagHash().isEmpty() && events == 0 ? new AppendResult.NothingToErase() : excess();
  }

  private @Nullable AppendResult excess() {
    if (events > ErasureOrder.MAX_EVENTS) {
      return new AppendResult.TooMuchToErase("events", ErasureOrder.MAX_EVENTS);
    }
    return byStream.size() > ErasureOrder.MAX_STREAMS
        ? new AppendResult.TooMuchToErase("streams", ErasureOrder.MAX_STREAMS)
        : null;
  }

  /** The notices to write, which are followed by so many events, of which the last is the order. */
  List<StreamWrite> notices(UUID orderId, int following) {
    var parts = new ArrayList<List<EventHeader>>();
    for (List<EventHeader> all : byStream.values()) {
      for (int from = 0; from < all.size(); from += ErasureNotice.MAX_EVENTS) {
        parts.add(all.subList(from, Math.min(all.size(), from + ErasureNotice.MAX_EVENTS)));
      }
    }
    if (!order.stream().isEmpty()) {
      parts.add(List.of());
    }
    long erasure = head + parts.size() + following;
    var writes = new ArrayList<StreamWrite>();
    for (List<EventHeader> part : parts) {
      String stream =
          part.isEmpty() ? order.stream() : SystemEvents.subjectOf(part.get(0).stream());
      UUID id = UUID.nameUUIDFromBytes((orderId + " " + writes.size()).getBytes(UTF_8));
      NewEvent event =
          ErasureEvents.event(id, ErasureEvents.NOTICE, notice(erasure, stream, part), List.of());
      writes.add(
          new StreamWrite(ErasureEvents.NOTICES_PREFIX + stream, Expectation.ANY, List.of(event)));
    }
    return writes;
  }

  private ErasureNotice notice(long erasure, String stream, List<EventHeader> part) {
    Predicate<EventHeader> isOwn = header -> header.stream().equals(stream);
    List<EventHeader> own = part.stream().filter(isOwn).toList();
    long erased = byStream.getOrDefault(stream, List.of()).stream().filter(isOwn).count();
    return new ErasureNotice(
        erasure,
        order.keepFacts(),
        order.everywhere(),
        order.tagHash(),
        part.isEmpty() || (!own.isEmpty() && erased == index.revisionAt(stream, head) + 1),
        own.stream().map(EventHeader::revision).toList(),
        own.stream().map(EventHeader::position).toList(),
        part.stream().filter(isOwn.negate()).map(EventHeader::position).toList());
  }
}
