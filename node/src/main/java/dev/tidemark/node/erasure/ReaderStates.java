package dev.tidemark.node.erasure;

import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Filter;
import dev.tidemark.policy.catalog.ErasureRules;
import dev.tidemark.policy.catalog.UnappliedEvents;
import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Emission;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Uncleaned;
import dev.tidemark.subscriptions.named.SubscriptionFilter;
import dev.tidemark.v1.Erasure.Reader;
import dev.tidemark.v1.Erasure.Reader.State;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Says, from the catalog, how far each propagator that may have read an erasure's events has come.
 *
 * @param hasLinks whether the log has a link, by which a projection may read any stream
 * @param namesKeys whether details may name keys, which must not be stored
 */
record ReaderStates(ErasureOrder order, ErasureReach reach, boolean hasLinks, boolean namesKeys) {
  List<Reader> in(Catalog catalog) {
    var readers = new ArrayList<Reader>();
    for (Propagator entry : new TreeMap<>(catalog.getPropagatorsMap()).values()) {
      Reader.Builder reader = entry.hasProjection() ? ofProjection(entry) : ofSubscription(entry);
      if (reader != null) {
        readers.add(reader.setName(entry.getName()).build());
      }
    }
    return readers;
  }

  private Reader.@Nullable Builder ofProjection(Propagator entry) {
    List<Propagator> versions = entry.hasNext() ? List.of(entry, entry.getNext()) : List.of(entry);
    if (versions.stream().noneMatch(this::mayHaveRead)) {
      return null;
    } else if (entry.getNoPersonalData()) {
      return reader(State.EXEMPT, "it is declared to hold no personal data");
    } else if (!order.everywhere()) {
      return reader(
          State.NOT_CLEANED,
          "without --everywhere, an erasure leaves its rows and the events that it emitted");
    }
    var problems = new LinkedHashSet<String>();
    for (Propagator version : versions) {
      if (isDue(version) && !Repairs.isHalted(version, entry.getPaused())) {
        return reader(State.PENDING, "");
      } else if (isDue(version)) {
        problems.add(
            "it is %s, and the erased data does not wait for it. Resume it and see this record again; it may need a rebuild"
                .formatted(entry.getPaused() ? "paused" : "faulted"));
      }
      version.getUncleanedList().stream()
          .filter(left -> reach.hasOrderWithin(left.getAfter(), left.getThrough()))
          .forEach(left -> problems.add(describe(left)));
    }
    State state = problems.isEmpty() ? State.CLEANED : State.NOT_CLEANED;
    Emission emission = entry.getEmission();
    if (emission.getThrough() > 0 && state == State.NOT_CLEANED) {
      problems.add("what it has emitted for other events may quote the data: erase those streams");
    } else if (emission.getThrough() > 0 && entry.getGeneration() != emission.getOrigin()) {
      problems.add(
          "what an earlier build has emitted for other events may quote the data: if so, erase those streams");
    }
    return reader(state, String.join(". Also, ", problems));
  }

  private boolean mayHaveRead(Propagator version) {
    return ErasureRules.mayHaveRead(version.getProjection(), reach.notices().values(), hasLinks);
  }

  private boolean isDue(Propagator version) {
    return Repairs.unfinished(version).stream()
        .anyMatch(repair -> reach.hasOrderWithin(repair.getAsOf(), repair.getErasedThrough()));
  }

  private String describe(Uncleaned left) {
    String rebuild = "Rebuild it, which leaves out every removed event, and then erase again";
    return switch (left.getReason()) {
      case MIXED ->
          "the log no longer has all the other events of "
              + keysOf(left)
              + ", so that state was left as it is. "
              + rebuild;
      case HANDLER_FAILS ->
          "a handler fails on "
              + keysOf(left)
              + " without the erased events, so that state was left as it is. Put a source that copes, and then erase again";
      case UNKNOWN_KEYS ->
          "some of the events were gone when it came to be cleaned, after a limit, an earlier erasure or a pause, so its keys cannot be worked out again. "
              + rebuild;
      case TOO_LARGE, UNRECOGNIZED ->
          "the keys hold too much to be folded again on their own. " + rebuild;
    };
  }

  private String keysOf(Uncleaned left) {
    int count = left.getKeyCount();
    if (count == 1 && left.getKeysList().equals(List.of(""))) {
      return "its one row";
    } else if (!namesKeys || left.getKeysCount() == 0) {
      return count == 1 ? "one key" : count + " keys";
    }
    String named =
        left.getKeysList().stream().map(key -> '"' + key + '"').collect(Collectors.joining(", "));
    return (count == 1 ? "key " : "keys ")
        + named
        + (count > left.getKeysCount() ? " and " + (count - left.getKeysCount()) + " more" : "");
  }

  private Reader.@Nullable Builder ofSubscription(Propagator entry) {
    Collection<Filter> filters =
        SubscriptionFilter.byLastPosition(entry.getSubscription()).values();
    var own = new TreeSet<Long>();
    reach
        .notices()
        .forEach(
            (position, stream) -> {
              if (filters.stream().anyMatch(filter -> filter.selectsFrom(stream))) {
                own.add(position);
              }
            });
    if (own.isEmpty()) {
      return null;
    } else if (!entry.getSubscription().getErasures() || entry.getUntoldThrough() >= own.first()) {
      return reader(
          State.NOT_CONFIRMED,
          "it had not asked for erasures. Clean what its consumers have stored, or put it with --erasures and erase again");
    }
    for (long notice : own) {
      if (!UnappliedEvents.within(entry, notice, notice).isEmpty()) {
        return reader(
            State.NOT_CONFIRMED,
            "it has parked or skipped the notice at position " + notice + ". Retry that");
      }
    }
    return reader(
        entry.getConsumption().getCheckpoint() >= own.last() ? State.CONFIRMED : State.PENDING, "");
  }

  private static Reader.Builder reader(State state, String detail) {
    return Reader.newBuilder().setState(state).setDetail(detail);
  }
}
