package dev.tidemark.app.decider;

import dev.tidemark.client.TidemarkClient;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One decider's states that were used last. One bound covers all logs, and no state serves two. */
final class StateCache<C, S> {
  private record Key(String log, Object boundary) {}

  private final Rules<C, S> rules;
  private final int capacity;
  private final Map<Key, KnownState<S>> states = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<String, States<C, S>> byLog = new ConcurrentHashMap<>();

  StateCache(Rules<C, S> rules) {
    this.rules = rules;
    capacity = rules.decider.cachedStates();
  }

  /** The states in this client's log. */
  States<C, S> in(TidemarkClient client) {
    States<C, S> known = byLog.get(client.logName());
    if (known == null || !known.client.equals(client)) {
      known = new States<>(client, rules, this);
      byLog.put(client.logName(), known);
    }
    return known;
  }

  synchronized @Nullable KnownState<S> get(String log, Boundary boundary) {
    return states.get(new Key(log, boundary.key()));
  }

  /** Keeps a state, unless a newer one is there. */
  synchronized void put(String log, Boundary boundary, KnownState<S> state) {
    states.merge(
        new Key(log, boundary.key()),
        state,
        (old, next) ->
            old.position() > next.position() && old.logId().equals(next.logId()) ? old : next);
    if (states.size() > capacity) {
      states.remove(states.keySet().iterator().next());
    }
  }
}
