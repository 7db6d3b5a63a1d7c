package dev.tidemark.log;

import java.util.HashMap;
import java.util.Map;

/** Says what one view hides. It remembers the streams that it meets, so it is for one page. */
final class Visibility {
  /** A stream shows no lower revision, and no earlier commit. */
  private record Cut(long revision, long timeMicros) {}

  private static final Cut NO_CUT = new Cut(0, Long.MIN_VALUE);

  private final Index index;
  private final View view;
  private final ClockHistory clock;
  private final Map<String, Cut> cuts = new HashMap<>();

  Visibility(Index index, View view) {
    this.index = index;
    this.view = view;
    clock = index.removals().clock();
  }

  boolean hides(Event event) {
    return event.body().type().equals(SystemEvents.FILLER)
        || (index.removals().mayAffect(event.stream()) && hides(Place.of(event)));
  }

  boolean hides(Place place) {
    return place.role() == Place.Role.FILLER || isCut(place) || isCompacted(place);
  }

  /** Whether deletion or a limit hides it. */
  boolean isCut(Place place) {
    if (place.position() > view.asOf() || place.role() == Place.Role.TOMBSTONE) {
      return false;
    }
    Cut cut = cutOf(place.stream());
    return place.revision() < cut.revision() || hasExpired(place, cut);
  }

  private boolean hasExpired(Place place, Cut cut) {
    return clock.agesFrom(place, view.asOf()) < cut.timeMicros();
  }

  private boolean isCompacted(Place place) {
    Term key = place.key();
    long through =
        key == null ? 0 : index.removals().compactedThrough(place.stream(), view.compactedAsOf());
    if (key == null || place.position() > through) {
      return false;
    }
    return (place.role() == Place.Role.KEY_DELETED && view.purpose() == View.Purpose.READ)
        || index.terms().firstFrom(key, place.position() + 1) <= through;
  }

  /** Throws if the view cannot do without an event of which only the place is left. */
  void checkDispensable(Place place) {
    boolean needed =
        switch (view.purpose()) {
          case FOLD -> true;
          case FOLLOW -> false;
          case READ, COPY ->
              place.key() != null
                  && index.removals().compactedThrough(place.stream(), Long.MAX_VALUE) > 0;
        };
    if (needed && !hides(place)) {
      throw new RemovedException(place.position());
    }
  }

  /** No lower revision of the stream shows, apart from a metadata stream's tombstone. */
  long firstRevision(String stream, long lastRevision) {
    Cut cut = cutOf(stream);
    long low = cut.revision();
    long high = cut.timeMicros() == Long.MIN_VALUE ? low : lastRevision + 1;
    while (low < high) {
      long middle = (low + high) >>> 1;
      Place place = index.places().at(index.positions(stream, middle, 1)[0]);
      if (hasExpired(place, cut)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private Cut cutOf(String stream) {
    return index.removals().mayCut(stream) ? cuts.computeIfAbsent(stream, this::lookUp) : NO_CUT;
  }

  private Cut lookUp(String stream) {
    Retention retention = index.removals().retention(stream, view.asOf());
    long lastRevision = index.revisionAt(stream, view.asOf());
    return new Cut(
        Math.min(lastRevision + 1, retention.hiddenBelow(lastRevision)),
        retention.expiredBefore(clock.ageingTime(view.asOf(), view.nowMicros())));
  }
}
