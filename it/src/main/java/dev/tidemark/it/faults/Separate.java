package dev.tidemark.it.faults;

import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.Look;
import dev.tidemark.it.faults.history.RunHistory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** No event turns up in another log than its own, and neither does one that derives from it. */
final class Separate {
  private Separate() {}

  /** The histories are by the names of their logs. */
  static List<String> violations(Map<String, RunHistory> histories) {
    var sentTo = new HashMap<UUID, String>();
    histories.forEach(
        (log, history) ->
            Stream.concat(history.calls.stream(), history.partialRepeats.stream())
                .flatMap(call -> call.request().ids().stream())
                .forEach(id -> sentTo.put(id, log)));
    var violations = new ArrayList<String>();
    histories.forEach(
        (log, history) -> {
          for (Entry entry : seenIn(history)) {
            Entry.Cause cause = entry.cause();
            String home = sentTo.getOrDefault(cause == null ? entry.id() : cause.id(), log);
            if (!home.equals(log)) {
              violations.add(log + " showed an event of " + home + ": " + entry);
            }
          }
        });
    return violations;
  }

  private static Set<Entry> seenIn(RunHistory history) {
    var seen = new LinkedHashSet<Entry>();
    history.replicas.values().forEach(replica -> seen.addAll(replica.log()));
    history.feeds.forEach(feed -> seen.addAll(feed.entries()));
    history.looks.stream().map(Look::newest).filter(Objects::nonNull).forEach(seen::add);
    history.handlings.forEach(handling -> seen.add(handling.job()));
    Stream.of(history.rereads, history.rows, history.sorted).forEach(seen::addAll);
    return seen;
  }
}
