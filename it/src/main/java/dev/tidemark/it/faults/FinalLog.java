package dev.tidemark.it.faults;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The longest of the replicas' logs, which the history is checked against. */
final class FinalLog {
  final List<Entry> entries;
  private final Map<UUID, Entry> byId = new HashMap<>();

  FinalLog(History history) {
    entries =
        history.replicas.values().stream()
            .map(History.Replica::log)
            .max(Comparator.comparingInt(List::size))
            .orElse(List.of());
    entries.forEach(entry -> byId.putIfAbsent(entry.id(), entry));
  }

  /** The first event with this id. */
  @Nullable Entry find(UUID id) {
    return byId.get(id);
  }

  boolean holds(Entry entry) {
    return entry.equals(byId.get(entry.id()));
  }
}
