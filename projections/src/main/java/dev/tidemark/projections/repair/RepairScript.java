package dev.tidemark.projections.repair;

import dev.tidemark.log.event.Event;
import dev.tidemark.projections.js.DerivedEvents;
import dev.tidemark.projections.js.EventLookup;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.store.PendingChanges;
import java.util.List;
import java.util.function.Predicate;

/** A projection's script, as a repair runs it. Each call says how it sees the targets of links. */
public interface RepairScript {
  ScriptDeclaration declaration() throws ScriptFailure;

  /** The keys that an event goes to, without their windows. */
  List<String> keysOf(Event event, EventLookup seen) throws ScriptFailure;

  /** Applies an event to those of its keys that are wanted. */
  DerivedEvents apply(
      Event event, EventLookup seen, PendingChanges pending, Predicate<String> wanted)
      throws ScriptFailure;
}
