package dev.tidemark.projections.repair;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Correlation;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.retention.ErasedEvents;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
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

  /**
   * Some contents, as hashes, which are either all that may be derived from a source, or what may
   * not.
   */
  private record Verdict(ErasedEvents.Remains source, Set<UUID> contents, boolean allowed) {}

  private final ErasedEvents erased;
  private final List<Key> windowResults = new ArrayList<>();
  private final Map<String, Verdict> bySourceId = new HashMap<>();
  private long chars;

  TaintedEvents(ErasedEvents erased) {
    this.erased = erased;
  }

  /**
   * Takes the results of windows with the erased events, and without them. Their ids do not depend
   * on other keys.
   */
  void addResults(List<Append> with, List<Append> without) {
    Set<UUID> allowed = contentsOf(without);
    for (Append append : with) {
      StreamWrite write = append.writes().get(0);
      if (!allowed.contains(contentOf(write.stream(), write.events().get(0)))) {
        windowResults.add(new Key(write.stream(), write.events().get(0).id()));
        chars += ENTRY_CHARS + write.stream().length();
      }
    }
  }

  /** Takes what an event derives with the erased events, and without them, for some of its keys. */
  void addChanged(Event source, List<Append> with, List<Append> without) {
    Set<UUID> changed = contentsOf(with);
    changed.removeAll(contentsOf(without));
    if (!changed.isEmpty()) {
      add(source, changed, false);
    }
  }

  /** Takes all that an event derives without the erased events. */
  void addAllBut(Event source, List<Append> without) {
    add(source, contentsOf(without), true);
  }

  private void add(Event source, Set<UUID> contents, boolean allowed) {
    var remains = new ErasedEvents.Remains(source.position(), "", "", source.body().id());
    bySourceId.put(remains.id().toString(), new Verdict(remains, contents, allowed));
    chars += ENTRY_CHARS * (2L + contents.size());
  }

  long chars() {
    return chars;
  }

  /** The positions of those that a projection has written, and that no erasure covers yet. */
  List<Long> find(String projection, long head) {
    var found = new TreeSet<Long>();
    windowResults.forEach(key -> found.add(erased.positionOf(key.stream(), key.id(), head)));
    found.remove(0L);
    for (long position :
        erased.derivedFrom(bySourceId.values().stream().map(Verdict::source).toList(), head)) {
      Event stored = erased.storedAt(position);
      if (stored != null && isTainted(stored, projection)) {
        found.add(position);
      }
    }
    return found.stream().filter(position -> !erased.isErasedEverywhere(position, head)).toList();
  }

  private boolean isTainted(Event stored, String projection) {
    byte[] metadata = stored.body().metadata();
    Verdict verdict = bySourceId.get(Correlation.sourceIdIn(metadata));
    return verdict != null
        && Correlation.emitterIn(metadata).equals(projection)
        && verdict.contents().contains(contentOf(stored.stream(), stored.body()))
            != verdict.allowed();
  }

  private static Set<UUID> contentsOf(List<Append> appends) {
    return appends.stream()
        .map(append -> append.writes().get(0))
        .map(write -> contentOf(write.stream(), write.events().get(0)))
        .collect(Collectors.toCollection(HashSet::new));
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
