package dev.tidemark.policy.catalog;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.FailingEvent;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.Propagator;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * What an erasure that reaches everywhere does to the catalog: it takes the error texts that may
 * quote its events, and has the projections that may have read them repaired.
 *
 * @param after the position before its first event
 * @param head the position of its last
 * @param streams those that it has notices for
 * @param hasLinks whether the log has a link, by which a projection may read any stream
 * @param isErased whether this or an earlier such erasure covers the event at a position
 */
public record ErasureRules(
    long after,
    long head,
    long timeMicros,
    Set<String> streams,
    boolean hasLinks,
    LongPredicate isErased) {
  private static final String ERASED_TEXT =
      "the error's text is not kept, since it may quote erased data";

  public Catalog apply(Catalog catalog) {
    var repairs = new RepairRules(catalog.getVersion() + 1, head, timeMicros);
    Catalog.Builder next = catalog.toBuilder();
    for (Propagator entry : catalog.getPropagatorsMap().values()) {
      Propagator.Builder cleaned = entry.toBuilder();
      if (entry.hasNext()) {
        clean(cleaned.getNextBuilder(), repairs, entry.getNoPersonalData());
      }
      next.putPropagators(
          entry.getName(), clean(cleaned, repairs, entry.getNoPersonalData()).build());
    }
    return next.build().equals(catalog)
        ? catalog
        : next.setVersion(catalog.getVersion() + 1).build();
  }

  private Propagator.Builder clean(
      Propagator.Builder version, RepairRules repairs, boolean exempt) {
    boolean holdsState = version.hasProjection() && !exempt;
    // A projection's error may quote the state that the stream's erased events have made.
    Predicate<Poison> quotes =
        poison ->
            isErased.test(poison.getPosition())
                || (holdsState && streams.contains(poison.getStream()));
    for (int i = 0; i < version.getUnappliedCount(); i++) {
      if (quotes.test(version.getUnapplied(i))) {
        version.setUnapplied(i, withoutText(version.getUnapplied(i)));
      }
    }
    if (version.hasFault() && quotes.test(version.getFault())) {
      version.setFault(withoutText(version.getFault()));
    }
    List<FailingEvent> failing = version.getConsumption().getFailingList();
    List<FailingEvent> kept = withoutErased(failing, isErased);
    if (kept.size() < failing.size()) {
      // Its consumer may keep the event in memory, and would try it again and again.
      version.getConsumptionBuilder().clearFailing().addAllFailing(kept).setAttached(false);
    }
    return holdsState && mayHaveRead(version.getProjection(), streams, hasLinks)
        ? repairs.erased(version, after)
        : version;
  }

  /** Whether a projection may have read events of any of these streams. */
  public static boolean mayHaveRead(
      Projection projection, Collection<String> streams, boolean hasLinks) {
    if (projection.getStreamsCount() + projection.getStreamPrefixesCount() == 0) {
      return !streams.isEmpty();
    }
    return streams.stream()
        .anyMatch(
            stream ->
                hasLinks
                    || projection.getStreamsList().contains(stream)
                    || projection.getStreamPrefixesList().stream().anyMatch(stream::startsWith));
  }

  /** Whether the catalog has an error text for an erased event, which a late report can bring. */
  public static boolean quotesErased(Catalog catalog, LongPredicate isErased) {
    return !new ErasureRules(0, 0, 0, Set.of(), false, isErased).apply(catalog).equals(catalog);
  }

  /** The change without the error texts of erased events, so that they never enter the Raft log. */
  public static Change withoutErasedTexts(Change change, LongPredicate isErased) {
    UnaryOperator<Poison> clean =
        poison -> isErased.test(poison.getPosition()) ? withoutText(poison) : poison;
    Change.Builder cleaned = change.toBuilder();
    if (change.hasHandlerFailed()) {
      cleaned
          .getHandlerFailedBuilder()
          .setPoison(clean.apply(change.getHandlerFailed().getPoison()));
    } else if (change.hasSetAside()) {
      cleaned
          .getSetAsideBuilder()
          .clearEvents()
          .addAllEvents(change.getSetAside().getEventsList().stream().map(clean).toList());
    } else if (change.hasCheckpoint()) {
      cleaned
          .getCheckpointBuilder()
          .clearFailing()
          .addAllFailing(withoutTexts(change.getCheckpoint().getFailingList(), isErased));
    } else if (change.hasDetach()) {
      Change.Detach detach = change.getDetach();
      cleaned
          .getDetachBuilder()
          .clearFailing()
          .addAllFailing(withoutTexts(detach.getFailingList(), isErased));
      if (detach.hasStrike()) {
        cleaned.getDetachBuilder().setStrike(clean.apply(detach.getStrike()));
      }
    }
    return cleaned.build();
  }

  private static List<FailingEvent> withoutErased(
      List<FailingEvent> failing, LongPredicate isErased) {
    return failing.stream()
        .filter(
            event -> event.getError().equals(ERASED_TEXT) || !isErased.test(event.getPosition()))
        .toList();
  }

  private static List<FailingEvent> withoutTexts(
      List<FailingEvent> failing, LongPredicate isErased) {
    return failing.stream()
        .map(
            event ->
                isErased.test(event.getPosition())
                    ? event.toBuilder().setError(ERASED_TEXT).build()
                    : event)
        .toList();
  }

  private static Poison withoutText(Poison poison) {
    return poison.getError().isEmpty() ? poison : poison.toBuilder().setError(ERASED_TEXT).build();
  }
}
