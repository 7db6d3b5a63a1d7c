package dev.tidemark.app.decider;

import dev.tidemark.client.EventReader;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Event;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Loads the states of one decider's boundaries in one log. */
final class States<C, S> {
  final Rules<C, S> rules;
  final TidemarkClient client;
  private final Snapshots<S> snapshots;
  private final StateCache<C, S> cache;

  /** As of the last read, and empty before the first. */
  private volatile String logId = "";

  States(TidemarkClient client, Rules<C, S> rules, StateCache<C, S> cache) {
    this.client = client;
    this.rules = rules;
    snapshots = new Snapshots<>(client, rules);
    this.cache = cache;
  }

  /**
   * The cached state, or else the guess that the boundary is empty. The append shows whether either
   * is right, so a new stream takes no read.
   */
  KnownState<S> cached(Boundary boundary) {
    KnownState<S> known = cache.get(client.logName(), boundary);
    return known != null ? known : empty();
  }

  KnownState<S> empty() {
    return new KnownState<>(rules.decider.initialState(), logId, 0, -1, 0);
  }

  /** Keeps a state, unless a newer one is there, and stores a snapshot of it if one is due. */
  KnownState<S> keep(Boundary boundary, KnownState<S> known) {
    KnownState<S> kept = boundary.isStream() ? snapshots.storeIfDue(boundary.stream, known) : known;
    cache.put(client.logName(), boundary, kept);
    return kept;
  }

  /** Brings a state up to date. It starts over if events behind it have been removed. */
  KnownState<S> refresh(Boundary boundary, KnownState<S> known) {
    boolean hasBasis = boundary.isStream() ? known.revision() >= 0 : known.position() > 0;
    KnownState<S> fresh = hasBasis ? catchUp(boundary, known) : null;
    return keep(boundary, fresh != null ? fresh : load(boundary));
  }

  /** Null if the state no longer holds. */
  private @Nullable KnownState<S> catchUp(Boundary boundary, KnownState<S> known) {
    Read rest =
        read(boundary)
            .from((boundary.isStream() ? known.revision() : known.position()) + 1)
            .ifIntactSince(known.position(), known.logId());
    try (EventReader events = client.scan(rest)) {
      return fold(known, events);
    } catch (RejectedException rejected) {
      if (rejected.reason() != Reason.NOT_INTACT) {
        throw rejected;
      }
      return null;
    }
  }

  private KnownState<S> load(Boundary boundary) {
    try (EventReader events = client.scan(read(boundary))) {
      if (events.lastRevision().orElse(0) + 1 < Snapshots.EVERY_EVENTS) {
        return fold(empty(), events);
      }
    }
    KnownState<S> snapshot = snapshots.find(boundary.stream);
    KnownState<S> fresh = snapshot == null ? null : catchUp(boundary, snapshot);
    if (fresh != null) {
      return fresh;
    }
    try (EventReader events = client.scan(read(boundary))) {
      return fold(empty(), events);
    }
  }

  S past(Boundary boundary, UnaryOperator<Read> limit) {
    try (EventReader events = client.scan(limit.apply(read(boundary)))) {
      return fold(empty(), events).state();
    }
  }

  private Read read(Boundary boundary) {
    return boundary.isStream()
        ? Read.stream(boundary.stream)
        : Read.all().withFilter(boundary.match(rules.codec.typeNames()).filter());
  }

  private KnownState<S> fold(KnownState<S> from, EventReader events) {
    S state = from.state();
    long count = from.sinceSnapshot();
    for (Event event : events) {
      state = rules.evolve(state, event);
      count++;
    }
    logId = events.logId();
    return new KnownState<>(
        state, events.logId(), events.head(), events.lastRevision().orElse(-1), count);
  }
}
