package dev.tidemark.projections.window;

import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.WindowRule;
import dev.tidemark.projections.store.PendingChanges;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All the stored windows of one key. */
public record KeyWindows(
    PendingChanges pending, WindowRule rule, List<String> indexes, String key) {
  /** Whether another model has each of them too. */
  public boolean areAllIn(PendingChanges.Base other) {
    var ours = new WindowTable(pending, rule, indexes);
    var theirs = new WindowTable(new PendingChanges(other), rule, indexes);
    for (KeyWindow window = after(ours, Long.MIN_VALUE);
        window != null;
        window = after(ours, window.end())) {
      if (theirs.window(key, window.end()) == null) {
        return false;
      }
    }
    return true;
  }

  /** Removes them with their rows, timers and members, as changes at a position. */
  public void remove(long position) throws ScriptFailure {
    var table = new WindowTable(pending, rule, indexes);
    for (KeyWindow window = after(table, Long.MIN_VALUE);
        window != null;
        window = after(table, window.end())) {
      for (WindowTable.Member member :
          table.members(key, window.start(), window.end(), Integer.MAX_VALUE)) {
        table.setMember(key, member, false);
      }
      table.replace(window, null, new WindowClock());
      pending.keep(position);
    }
  }

  private @Nullable KeyWindow after(WindowTable table, long end) {
    return table.firstEnding(key, end, WindowClock.NEVER);
  }
}
