package dev.tidemark.projections.repair;

import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.store.PendingChanges;
import dev.tidemark.projections.window.KeyWindows;
import dev.tidemark.projections.window.WindowClock;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Compares the two folds of a repair with the stored state, and works out what is to change there.
 */
final class Splice {
  final PendingChanges changes;

  /** The keys that must stay as they are, though erased events have gone into them. */
  final SortedSet<String> mixed = new TreeSet<>();

  final SortedSet<String> failing = new TreeSet<>();

  private final Refold refold;
  private final ScriptDeclaration declaration;
  private final long position;

  /**
   * @param examined the keys that count as mixed unless the first fold explains them
   * @param forced the keys that take the second fold's state, whatever they have now
   */
  Splice(
      Refold refold,
      ScriptDeclaration declaration,
      PendingChanges.Base stored,
      long position,
      Set<String> examined,
      Set<String> forced)
      throws ScriptFailure {
    this.refold = refold;
    this.declaration = declaration;
    this.position = position;
    changes = new PendingChanges(stored);
    if (declaration.windows() == null) {
      spliceKeys(examined, forced);
    } else if (!refold.failedAfter.isEmpty()) {
      failing.addAll(examined);
    } else if (!forced.isEmpty()) {
      for (String key : refold.affected) {
        windowsOf(key).remove(position);
      }
      spliceWindows();
    } else if (explainsWindows()) {
      spliceWindows();
    } else {
      mixed.addAll(examined);
    }
  }

  private SortedSet<String> foldedKeys() {
    var keys = new TreeSet<>(refold.before.states.keySet());
    keys.addAll(refold.after.states.keySet());
    return keys;
  }

  private void spliceKeys(Set<String> examined, Set<String> forced) throws ScriptFailure {
    SortedSet<String> keys = foldedKeys();
    keys.addAll(examined);
    for (String key : keys) {
      KeyState before = refold.before.get(key);
      KeyState after = refold.after.get(key);
      KeyState stored = changes.get(key);
      if (before.equals(after) && !examined.contains(key)) {
        continue;
      }
      boolean explained = stored.equals(before) && !refold.failedBefore.contains(key);
      if (refold.failedAfter.contains(key)) {
        failing.add(key);
      } else if (forced.contains(key) || explained) {
        put(stored, after);
      } else if (!stored.equals(after)) {
        mixed.add(key);
      }
    }
  }

  /**
   * Windows depend on each other through their timers, so they are changed all together or not at
   * all.
   */
  private boolean explainsWindows() {
    return refold.failedBefore.isEmpty()
        && refold.affected.stream().allMatch(key -> windowsOf(key).areAllIn(refold.before))
        && windowEntries().stream()
            .allMatch(
                key -> Arrays.equals(refold.before.windowEntry(key), changes.windowEntry(key)));
  }

  private KeyWindows windowsOf(String key) {
    return new KeyWindows(
        changes, Objects.requireNonNull(declaration.windows()), declaration.indexes(), key);
  }

  private List<byte[]> windowEntries() {
    var keys = new TreeSet<byte[]>(Arrays::compareUnsigned);
    keys.addAll(refold.before.windowEntries.keySet());
    keys.addAll(refold.after.windowEntries.keySet());
    return keys.stream().filter(key -> !WindowClock.isTimeEntry(key)).toList();
  }

  private void spliceWindows() throws ScriptFailure {
    for (byte[] key : windowEntries()) {
      changes.putWindowEntry(key, refold.after.windowEntry(key));
      changes.keep(position);
    }
    for (String key : foldedKeys()) {
      put(changes.get(key), refold.after.get(key));
    }
    WindowClock.revisitTimersIn(changes);
    changes.keep(position);
  }

  private void put(KeyState stored, KeyState after) throws ScriptFailure {
    if (!stored.equals(after)) {
      changes.put(stored, after, declaration.indexes());
      changes.keep(position);
    }
  }
}
