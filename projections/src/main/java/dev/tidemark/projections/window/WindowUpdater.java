package dev.tidemark.projections.window;

import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.Event;
import dev.tidemark.policy.catalog.CatalogLimits;
import dev.tidemark.projections.js.DerivedEvents;
import dev.tidemark.projections.js.EventLookup;
import dev.tidemark.projections.js.HandlerInput;
import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.js.LocalCalendar;
import dev.tidemark.projections.js.ResultStreams;
import dev.tidemark.projections.js.Script;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.ScriptLimits;
import dev.tidemark.projections.js.WindowRule;
import dev.tidemark.projections.store.PendingChanges;
import dev.tidemark.projections.window.WindowTable.Member;
import dev.tidemark.projections.window.WindowTable.Timer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Applies one event of the log to a windowed projection. Whether the event is late is decided by
 * the watermark from before it. Then the watermark moves, and the windows that are due close or
 * expire.
 *
 * <p>A window's state is always the fold of its events in the order of the log.
 */
public final class WindowUpdater {
  private static final int MAX_MEMBERS_PER_EXPIRY = 1000;
  private static final int MAX_REFOLDED_EVENTS = 10_000;

  // These limit the timers that one event fires, and the next event or tick fires the rest. Closing
  // a window runs no script and stays within an event's limits, so it cannot fail.
  private static final int MAX_TIMER_STEPS = 10_000;
  private static final int MAX_TIMER_BYTES = 1 << 20;
  private static final int MAX_TIMER_CHARS = ScriptLimits.MAX_EFFECT_CHARS / 4;

  private final WindowRule rule;
  private final Script script;
  private final EventLookup lookup;
  private final PendingChanges pending;
  private final DerivedEvents derivedEvents;
  private final WindowTable table;
  private final WindowClock clock;
  private boolean late;

  public WindowUpdater(
      WindowRule rule,
      Script script,
      EventLookup lookup,
      PendingChanges pending,
      DerivedEvents derivedEvents) {
    this.rule = rule;
    this.script = script;
    this.lookup = lookup;
    this.pending = pending;
    this.derivedEvents = derivedEvents;
    table = new WindowTable(pending, rule, script.declaration().indexes());
    clock = WindowClock.decode(pending.windowEntry(WindowTable.CLOCK));
  }

  public void tick(HandlerInput tick) throws ScriptFailure {
    ClockChange change = ClockChange.of(tick.source());
    if (change != null) {
      follow(change.kind(), tick.commitMillis());
    } else if (!ClockChange.TYPES.contains(tick.source().body().type())) {
      clock.tick(tick.commitMillis(), rule);
    }
    finish();
  }

  /** While a leap is unconfirmed, windows close as usual, but none expires. */
  private void follow(ClockChange.Kind change, long commit) throws ScriptFailure {
    if (change == ClockChange.Kind.LEAPT) {
      table.setWatermarkAtLeap(OptionalLong.of(clock.watermark));
      return;
    }
    if (change == ClockChange.Kind.RESET) {
      clock.reset(commit, table.watermarkAtLeap().orElse(WindowClock.NEVER), rule);
    }
    table.setWatermarkAtLeap(OptionalLong.empty());
    clock.revisitTimers();
  }

  public void mark(HandlerInput marker) throws ScriptFailure {
    clock.advance(timeOf(marker), marker.commitMillis());
    finish();
  }

  public void add(HandlerInput input, List<String> keys) throws ScriptFailure {
    long time = timeOf(input);
    if (script.declaration().output() != null) {
      derivedEvents.lineage().stream()
          .limit(Math.max(0, CatalogLimits.MAX_PROPAGATORS - 1 - clock.lineage.size()))
          .forEach(clock.lineage::add);
    }
    for (String key : keys) {
      switch (rule.kind()) {
        case TUMBLING, HOPPING -> addToFixed(input, key, time);
        case CALENDAR -> addToPeriod(input, key, time);
        case SLIDING -> addToSliding(input, key, time);
        case SESSION -> addToSession(input, key, time);
      }
    }
    clock.lateEvents += late ? 1 : 0;
    clock.advance(time - rule.delay(), input.commitMillis());
    finish();
  }

  /** The keys of the rows of this key's windows that the event's time falls in. */
  public static List<String> rowKeysAt(
      HandlerInput input, String key, WindowRule rule, PendingChanges stored) {
    var table = new WindowTable(stored, rule, List.of());
    long time = input.timeMillis();
    var rowKeys = new ArrayList<String>();
    for (KeyWindow window = table.firstEnding(key, time, WindowClock.NEVER);
        window != null && window.start() <= time;
        window = table.firstEnding(key, window.end(), WindowClock.NEVER)) {
      rowKeys.add(window.rowKey(rule));
    }
    return rowKeys;
  }

  /**
   * The event's time, which must not be far ahead of its commit time. One producer with a wrong
   * clock would otherwise close every window, and make all later events late.
   */
  private long timeOf(HandlerInput input) throws ScriptFailure {
    long time = input.timeMillis();
    if (time - input.commitMillis() > rule.future()) {
      throw ScriptFailure.everywhere(
          "the event time "
              + KeyWindow.iso(time)
              + " is more than "
              + rule.future()
              + " ms after the commit time "
              + KeyWindow.iso(input.commitMillis())
              + "; see the future setting of window()",
          0);
    }
    return time;
  }

  private void addToFixed(HandlerInput input, String key, long time) throws ScriptFailure {
    for (long start = time - Math.floorMod(time, rule.every());
        start + rule.size() > time;
        start -= rule.every()) {
      addTo(input, key, start, start + rule.size());
    }
  }

  private void addToPeriod(HandlerInput input, String key, long time) throws ScriptFailure {
    LocalCalendar.Span period = Objects.requireNonNull(rule.calendar()).periodOf(time);
    addTo(input, key, period.start(), period.end());
  }

  private void addTo(HandlerInput input, String key, long start, long end) throws ScriptFailure {
    if (acceptsEvents(end)) {
      KeyWindow before = table.window(key, end);
      store(before, fold(before == null ? KeyWindow.empty(key, start, end) : before, input));
    }
  }

  /** Each distinct event time starts a window. */
  private void addToSliding(HandlerInput input, String key, long time) throws ScriptFailure {
    long ownEnd = time + rule.size();
    if (!acceptsEvents(ownEnd)) {
      return;
    }
    table.setMember(key, new Member(time, input.source().position()), true);
    long lastEnd = time;
    int count = 0;
    for (KeyWindow window; (window = table.firstEnding(key, lastEnd, ownEnd)) != null; ) {
      if (++count > ScriptLimits.MAX_WINDOWS_PER_EVENT) {
        throw ScriptFailure.everywhere(
            "the event is in more than "
                + ScriptLimits.MAX_WINDOWS_PER_EVENT
                + " windows of one key",
            0);
      }
      if (acceptsEvents(window.end())) {
        store(window, fold(window, input));
      }
      lastEnd = window.end();
    }
    if (lastEnd != ownEnd) {
      store(null, refold(KeyWindow.empty(key, time, ownEnd), input));
    }
  }

  /** A session ends one gap after its last event, so an event touches at most two sessions. */
  private void addToSession(HandlerInput input, String key, long time) throws ScriptFailure {
    KeyWindow joined = KeyWindow.empty(key, time, time + rule.size());
    var met = new ArrayList<KeyWindow>();
    for (KeyWindow next = table.firstEnding(key, time, WindowClock.NEVER);
        next != null && next.start() < time + rule.size();
        next = table.firstEnding(key, next.end(), WindowClock.NEVER)) {
      met.add(next);
      joined = joined.joining(next);
    }
    if (!acceptsEvents(met.isEmpty() ? joined.end() : met.get(0).end())) {
      return;
    }
    table.setMember(key, new Member(time, input.source().position()), true);
    if (met.size() > 1) {
      table.replace(met.get(0), null, clock);
    }
    store(
        met.isEmpty() ? null : met.get(met.size() - 1),
        met.size() > 1 ? refold(joined, input) : fold(joined, input));
  }

  /** Whether a window that ends then can still change. If not, the event counts as late. */
  private boolean acceptsEvents(long end) {
    boolean open = end + rule.lateness() > clock.watermark;
    late |= !open;
    return open;
  }

  private KeyWindow fold(KeyWindow window, HandlerInput input) throws ScriptFailure {
    return window.folded(script.fold(input, window.key(), window.state(), null).update());
  }

  /**
   * States cannot be merged, so the window's events are read from the log and folded afresh, apart
   * from any that have been removed.
   */
  private KeyWindow refold(KeyWindow window, HandlerInput last) throws ScriptFailure {
    List<Member> members =
        table.members(window.key(), window.start(), window.end(), MAX_REFOLDED_EVENTS + 1);
    if (members.size() > MAX_REFOLDED_EVENTS) {
      throw ScriptFailure.everywhere(
          "the event is out of order, and its window would have to fold more than "
              + MAX_REFOLDED_EVENTS
              + " events again",
          0);
    }
    members.sort(Comparator.comparingLong(Member::position));
    KeyWindow folded = window.folded(KeyState.plain(window.key(), null));
    for (Member member : members) {
      Event source = lookup.at(member.position(), last.source());
      HandlerInput input =
          member.position() == last.source().position()
              ? last
              : source == null ? null : script.declaration().inputOf(source, lookup, last.source());
      folded =
          input == null || (input.isRedacted() && !script.declaration().redacted())
              ? folded
              : fold(folded, input);
    }
    return folded;
  }

  private void store(@Nullable KeyWindow before, KeyWindow after) throws ScriptFailure {
    table.replace(before, after.end() <= clock.watermark ? close(after) : after, clock);
  }

  private KeyWindow close(KeyWindow window) throws ScriptFailure {
    KeyWindow closed = window.closedAgain();
    ResultStreams output = script.declaration().output();
    return output == null || (closed.shown() == null && closed.results().isEmpty())
        ? closed
        : closed.emittedAs(
            derivedEvents.window(output.stream(), closed.result(rule), clock.lineage));
  }

  private void finish() throws ScriptFailure {
    if (clock.nextTimer <= clock.watermark) {
      boolean expires = table.watermarkAtLeap().isEmpty();
      Timer timer = table.firstTimer(clock.nextTimer);
      for (int steps = 0;
          timer != null
              && timer.time() <= clock.watermark
              && steps < MAX_TIMER_STEPS
              && derivedEvents.bytes() < MAX_TIMER_BYTES
              && pending.stagedChars() < MAX_TIMER_CHARS; ) {
        KeyWindow window = Objects.requireNonNull(table.window(timer.key(), timer.end()));
        if (!window.closed()) {
          store(window, window);
          steps++;
        } else if (expires) {
          steps += expire(window);
        }
        timer = expires ? table.firstTimer(timer) : table.timerAfter(timer);
      }
      clock.nextTimer = timer == null ? WindowClock.NEVER : timer.time();
    }
    pending.putWindowEntry(WindowTable.CLOCK, clock.encode());
  }

  /** Removes some of its members or, when none is left, the window. Returns the steps taken. */
  private int expire(KeyWindow window) throws ScriptFailure {
    // A sliding window's later events are still needed by later windows.
    long end = rule.kind() == WindowRule.Kind.SLIDING ? window.start() + 1 : window.end();
    List<Member> members =
        rule.hasMembers()
            ? table.members(window.key(), window.start(), end, MAX_MEMBERS_PER_EXPIRY)
            : List.of();
    for (Member member : members) {
      table.setMember(window.key(), member, false);
    }
    if (members.size() < MAX_MEMBERS_PER_EXPIRY) {
      table.replace(window, null, clock);
    }
    return members.size() + 1;
  }
}
