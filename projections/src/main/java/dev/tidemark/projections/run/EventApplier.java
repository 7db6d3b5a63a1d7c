package dev.tidemark.projections.run;

import static dev.tidemark.projections.js.ScriptDeclaration.SHARED_KEY;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.projections.js.DerivedEvents;
import dev.tidemark.projections.js.EventLookup;
import dev.tidemark.projections.js.HandlerInput;
import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.js.ResultStreams;
import dev.tidemark.projections.js.Script;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.WindowRule;
import dev.tidemark.projections.store.PendingChanges;
import dev.tidemark.projections.window.WindowUpdater;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Works out all that one event does to a projection: its keys or windows, its index entries and the
 * events derived from it. The outcome depends only on the source and the log.
 *
 * @param origin goes into the ids of derived events
 */
public record EventApplier(String name, long origin, Script script, EventLookup lookup) {

  /** Adds the event's changes to the pending ones, where the caller keeps or undoes them. */
  public DerivedEvents apply(Event source, PendingChanges pending) throws ScriptFailure {
    return apply(source, pending, key -> true);
  }

  /** The same for only some of its keys. The time of windows moves as it would for all. */
  DerivedEvents apply(Event source, PendingChanges pending, Predicate<String> wanted)
      throws ScriptFailure {
    ScriptDeclaration declaration = script.declaration();
    var derivedEvents = new DerivedEvents(name, origin, declaration, source);
    script.begin(derivedEvents);
    WindowRule rule = declaration.windows();
    if (rule == null) {
      foldKeys(source, pending, wanted);
    } else {
      foldWindows(source, new WindowUpdater(rule, script, lookup, pending, derivedEvents), wanted);
    }
    ResultStreams output = declaration.output();
    if (rule == null && output != null) {
      for (PendingChanges.Edit edit : pending.staged()) {
        // KurrentDB writes no result for the shared state.
        boolean isShared = declaration.shared() && edit.update().key().equals(SHARED_KEY);
        if (edit.changesRow() && !(isShared && declaration.isKurrentDb())) {
          derivedEvents.result(output, edit.update().key(), edit.update().row());
        }
      }
    }
    return derivedEvents;
  }

  /** The keys that an event goes to, without their windows. It runs no handler. */
  List<String> keysOf(Event source) throws ScriptFailure {
    HandlerInput input = begin(source);
    return input == null ? List.of() : script.keysOf(input);
  }

  private @Nullable HandlerInput begin(Event source) throws ScriptFailure {
    script.begin(new DerivedEvents(name, origin, script.declaration(), source));
    return handled(script.declaration().windows() == null ? asDeletion(source) : source);
  }

  /** The keys of the rows that an event goes to. It runs no handler, and changes nothing. */
  List<String> rowKeysOf(Event source, PendingChanges stored) throws ScriptFailure {
    ScriptDeclaration declaration = script.declaration();
    WindowRule rule = declaration.windows();
    HandlerInput input = begin(source);
    if (input == null) {
      return List.of();
    }
    var rowKeys = new ArrayList<String>();
    for (String key : script.keysOf(input)) {
      rowKeys.addAll(
          rule == null ? List.of(key) : WindowUpdater.rowKeysAt(input, key, rule, stored));
    }
    if (declaration.shared() && !rowKeys.isEmpty()) {
      rowKeys.add(SHARED_KEY);
    }
    return rowKeys;
  }

  /** A soft delete is in the metadata stream, and comes to {@code $deleted} as a tombstone does. */
  private Event asDeletion(Event source) {
    if (!script.declaration().types().contains(SystemEvents.STREAM_DELETED)
        || !SystemEvents.isSoftDelete(source)) {
      return source;
    }
    NewEvent body = source.body();
    return new Event(
        source.position(),
        SystemEvents.subjectOf(source.stream()),
        source.revision(),
        source.commitTimeMicros(),
        new NewEvent(
            body.id(),
            SystemEvents.STREAM_DELETED,
            body.data(),
            body.metadata(),
            List.of(),
            NewEvent.JSON,
            NewEvent.NO_TIME));
  }

  private void foldKeys(Event source, PendingChanges pending, Predicate<String> wanted)
      throws ScriptFailure {
    HandlerInput input = handled(asDeletion(source));
    if (input == null) {
      return;
    }
    for (String key : script.keysOf(input)) {
      if (!wanted.test(key)) {
        continue;
      }
      KeyState shared = script.declaration().shared() ? pending.get(SHARED_KEY) : null;
      if (shared != null && key.equals(SHARED_KEY)) {
        throw ScriptFailure.everywhere(
            "with $initShared, the key \"\" holds the shared state, and partitionBy() cannot give it",
            0);
      }
      KeyState before = pending.get(key);
      if (before.state() == null && isDeletionOfAStranger(input)) {
        continue;
      }
      Script.Folded folded =
          script.fold(input, key, before.state(), shared == null ? null : shared.state());
      pending.put(before, folded.update(), script.declaration().indexes());
      if (shared != null) {
        pending.put(
            shared, KeyState.plain(SHARED_KEY, folded.shared()), script.declaration().indexes());
      }
    }
  }

  /** A selection by type gets every deletion, also of streams that it has had nothing from. */
  private boolean isDeletionOfAStranger(HandlerInput input) {
    return !input.isLink()
        && input.event().body().type().equals(SystemEvents.STREAM_DELETED)
        && !script.declaration().selection().takesAllOf(input.event().stream());
  }

  private void foldWindows(Event source, WindowUpdater windows, Predicate<String> wanted)
      throws ScriptFailure {
    if (source.stream().equals(WindowRule.CLOCK_STREAM)) {
      windows.tick(new HandlerInput(source, source));
    } else if (source.body().type().equals(WindowRule.WATERMARK_TYPE)
        && script.declaration().selection().takesAllOf(source.stream())) {
      windows.mark(new HandlerInput(source, source));
    } else {
      HandlerInput input = handled(source);
      List<String> keys = input == null ? List.of() : script.keysOf(input);
      if (input != null && !keys.isEmpty()) {
        windows.add(input, keys.stream().filter(wanted).toList());
      }
    }
  }

  /** What a handler should be given for this event, or null if no handler takes it. */
  private @Nullable HandlerInput handled(Event source) throws ScriptFailure {
    if (!script.declaration().takes(source)) {
      return null;
    }
    HandlerInput input = script.declaration().inputOf(source, lookup, source);
    if (input != null && input.isRedacted() && !script.declaration().redacted()) {
      return null;
    }
    return input == null
            || !input.isLink()
            || script.declaration().handles(input.event().body().type())
        ? input
        : null;
  }
}
