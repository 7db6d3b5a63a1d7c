package dev.tidemark.log;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Recognises an append that was made before, from the placements of its ids alone. */
final class Repeats {
  interface Lookup {
    @Nullable Placement find(Placement.Key key);
  }

  private Repeats() {}

  /**
   * Returns the earlier append's result if this is the same, a partial repeat if it reuses an id in
   * any other way, and null if all its ids are new. The order of the writes does not matter.
   */
  static @Nullable AppendResult find(Append append, Lookup lookup) {
    List<StreamWrite> writes = append.writes();
    int size = append.eventCount();
    var revisions = new long[writes.size()];
    Placement.Key reused = null;
    Placement original = null;
    boolean same = true;
    for (int w = 0; w < revisions.length; w++) {
      StreamWrite write = writes.get(w);
      Placement previous = null;
      revisions[w] = -1;
      for (NewEvent event : write.events()) {
        var key = new Placement.Key(write.stream(), event.id());
        Placement found = lookup.find(key);
        if (found == null) {
          same = false;
        } else {
          if (original == null) {
            original = found;
            reused = key;
          }
          same &=
              found.appendFirst() == original.appendFirst()
                  && found.appendSize() == size
                  && found.expectation() == write.expectation().code()
                  && (previous == null || found.ordinal() == previous.ordinal() + 1);
          revisions[w] = found.revision();
          previous = found;
        }
        if (!same && reused != null) {
          return new AppendResult.PartialRepeat(reused.stream(), reused.id());
        }
      }
    }
    return original == null
        ? null
        : new AppendResult.Written(original.appendFirst(), original.appendLast(), revisions, true);
  }

  static AppendResult.@Nullable Written findWhole(Append append, Lookup lookup) {
    return find(append, lookup) instanceof AppendResult.Written written ? written : null;
  }
}
