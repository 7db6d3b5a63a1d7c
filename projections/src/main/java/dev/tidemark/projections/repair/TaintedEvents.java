package dev.tidemark.projections.repair;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Correlation;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.retention.ErasedEvents;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The derived events that would have been other ones without the erased events, and so may carry
 * their data.
 */
final class TaintedEvents {
  private static final int ENTRY_CHARS = 64;

  private record Key(String stream, UUID id) {}

  /** What may be derived from one source, as hashes. */
  private record Allowed(ErasedEvents.Remains source, Set<UUID> contents) {}

  private final ErasedEvents erased;
  private final List<Key> changed = new ArrayList<>();
  private final List<Allowed> sources = new ArrayList<>();
  private long chars;

  TaintedEvents(ErasedEvents erased) {
    this.erased = erased;
  }

  /** Takes what one event derives with the erased events, and without them. */
  void addChanged(List<Append> with, List<Append> without) {
    Set<UUID> allowed = contentsOf(without);
    for (Append append : with) {
      StreamWrite write = append.writes().get(0);
      if (!allowed.contains(contentOf(write.stream(), write.events().get(0)))) {
        changed.add(new Key(write.stream(), write.events().get(0).id()));
        chars += ENTRY_CHARS + write.stream().length();
      }
    }
  }

  /** For a source of which only the second is known. */
  void addAllBut(Event source, List<Append> without) {
    var remains = new ErasedEvents.Remains(source.position(), "", "", source.body().id());
    sources.add(new Allowed(remains, contentsOf(without)));
    chars += ENTRY_CHARS * (1L + without.size());
  }

  long chars() {
    return chars;
  }

  /** The positions of those that a projection has written, and that no erasure covers yet. */
  List<Long> find(String projection, long head) {
    var found = new TreeSet<Long>();
    changed.forEach(key -> found.add(erased.positionOf(key.stream(), key.id(), head)));
    found.remove(0L);
    for (Allowed allowed : sources) {
      for (long position : erased.indexedAsDerivedFrom(allowed.source(), head)) {
        Event stored = erased.storedAt(position);
        if (stored != null
            && Correlation.emitterIn(stored.body().metadata()).equals(projection)
            && !allowed.contents().contains(contentOf(stored.stream(), stored.body()))) {
          found.add(position);
        }
      }
    }
    return found.stream().filter(position -> !erased.isErasedEverywhere(position, head)).toList();
  }

  private static Set<UUID> contentsOf(List<Append> appends) {
    return appends.stream()
        .map(append -> append.writes().get(0))
        .map(write -> contentOf(write.stream(), write.events().get(0)))
        .collect(Collectors.toSet());
  }

  /** It leaves out the id, which depends on how many events were derived before this one. */
  private static UUID contentOf(String stream, NewEvent event) {
    String text =
        String.join(
            "\0",
            stream,
            event.type(),
            new String(event.data(), UTF_8),
            new String(event.metadata(), UTF_8));
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8));
  }
}
