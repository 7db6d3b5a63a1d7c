package dev.tidemark.projections.repair;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.index.ErasureIndex.Mark;
import dev.tidemark.log.index.ErasureIndex.Notice;
import dev.tidemark.log.read.LinkTarget;
import dev.tidemark.log.retention.ErasedEvents;
import dev.tidemark.log.retention.View;
import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptDeclaration.Partitioning;
import dev.tidemark.projections.js.ScriptFailure;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Finds the keys that a repair's erased or retried events go to, a little at a time. */
final class AffectedKeys implements AutoCloseable {
  /** Sorted, so that every node works through them in the same order. */
  final SortedSet<String> keys = new TreeSet<>();

  /**
   * The keys that rest on one stream alone, all of whose events were erased. Whatever else that
   * stream has lost was erased too, so its stored state needs no explanation.
   */
  final Set<String> whollyErased = new HashSet<>();

  /** Whether erased events had lost their payloads, so that their keys cannot be worked out. */
  boolean someUnknown;

  /** Whether the selected streams have links, through the position at which the search began. */
  boolean hasLinks;

  private final RepairViews views;
  private final ScriptDeclaration declaration;
  private final Propagator version;
  private final LongPredicate isUnapplied;
  private final long through;
  private final Iterator<Notice> notices;
  private final @Nullable LogWalk links;
  private Iterator<Long> positions;

  AffectedKeys(
      RepairViews views,
      ScriptDeclaration declaration,
      Propagator version,
      LongPredicate isUnapplied,
      long through) {
    this.views = views;
    this.declaration = declaration;
    this.version = version;
    this.isUnapplied = isUnapplied;
    this.through = through;
    notices =
        views.erased.notices(views.repair.getAsOf(), views.repair.getErasedThrough()).iterator();
    positions = views.repair.getRetriedList().iterator();
    Filter followed = declaration.links();
    links = followed == null ? null : new LogWalk(views.log, followed, 0, views.beforeView);
  }

  /**
   * Whether a key's state is made of its stream's events and nothing else, unless there are links.
   */
  static boolean isByStream(ScriptDeclaration declaration) {
    return declaration.partitioning() == Partitioning.STREAM
        && !declaration.shared()
        && declaration.windows() == null;
  }

  /** Returns false once it has found them all. */
  boolean step(RepairScript script) throws ScriptFailure {
    for (int i = 0; i < LogWalk.PAGE_EVENTS; i++) {
      if (positions.hasNext()) {
        examine(positions.next(), script);
      } else if (notices.hasNext()) {
        examine(notices.next());
      } else {
        return stepThroughLinks(script);
      }
    }
    return true;
  }

  private void examine(Notice notice) {
    String stream = notice.stream();
    if (!notice.body().everywhere() || !declaration.selects(stream)) {
      return;
    } else if (declaration.partitioning() != Partitioning.STREAM) {
      positions = views.erased.positionsOf(notice).iterator();
      return;
    }
    keys.add(stream);
    // Redacted events that still count are facts, and so is what a limit has removed of them.
    boolean counted = notice.body().keepFacts() && declaration.redacted();
    if (notice.body().allEvents()
        && !counted
        && isByStream(declaration)
        && !hasLostEventsAfter(notice)) {
      whollyErased.add(stream);
    }
  }

  /**
   * Limits may have hidden events of the stream's next life before the last erasure of the repair.
   */
  private boolean hasLostEventsAfter(Notice notice) {
    var source = views.log.source(notice.stream());
    long asOf = views.afterView.asOf();
    return LongStream.rangeClosed(source.revisionAt(notice.position()) + 1, source.revisionAt(asOf))
        .map(revision -> views.log.positionOf(notice.stream(), revision, asOf))
        .anyMatch(
            position ->
                views.erased.isHidden(position, views.afterView) && !views.covers(position));
  }

  private void examine(long position, RepairScript script) throws ScriptFailure {
    ErasedEvents.Remains remains = views.erased.remainsAt(position);
    if (views.erases()
        && (isUnapplied.test(position) || !declaration.feedsOn(remains.stream(), remains.type()))) {
      return;
    } else if (views.erases() && hasGoneUnnoticed(position)) {
      addKeyOfGone(remains.stream());
    }
    Event event = views.log.eventAt(position, views.beforeView);
    if (event != null) {
      addKeysOf(event, script);
    }
  }

  /**
   * Whether the projection may have folded an event that was hidden or redacted before the erasure.
   */
  private boolean hasGoneUnnoticed(long position) {
    Horizon horizon = version.getHorizon();
    long builtAt = Repairs.builtAt(horizon);
    List<Mark> earlier = views.erased.marksOf(position, views.repair.getAsOf());
    if (earlier.stream()
        .anyMatch(mark -> mark.notice() <= builtAt || (mark.everywhere() && wasCleaned(mark)))) {
      return false;
    }
    return !earlier.isEmpty()
        || (views.erased.isHidden(position, views.beforeView)
            && !views.erased.isHidden(position, View.folding(builtAt, horizon.getTimeMicros())));
  }

  /** For an event of this stream that can no longer be read. */
  private void addKeyOfGone(String stream) {
    switch (declaration.partitioning()) {
      case NONE -> keys.add("");
      case STREAM -> keys.add(stream);
      case CUSTOM -> someUnknown = true;
    }
  }

  private boolean wasCleaned(Mark mark) {
    return version.getUncleanedList().stream()
        .noneMatch(left -> left.getAfter() < mark.notice() && mark.notice() <= left.getThrough());
  }

  private boolean stepThroughLinks(RepairScript script) throws ScriptFailure {
    if (links == null) {
      return false;
    }
    for (Event link : links.next(through)) {
      hasLinks = true;
      LinkTarget target = LinkTarget.of(link);
      long targetAt =
          target == null
              ? 0
              : views.log.positionOf(target.stream(), target.revision(), link.position());
      if (!isUnapplied.test(link.position())
          && (views.covers(link.position()) || (targetAt > 0 && views.covers(targetAt)))) {
        addKeysOf(link, script);
        if (target != null && targetAt > 0 && hasGoneUnnoticed(targetAt)) {
          addKeyOfGone(target.stream());
        }
      }
    }
    return links.through() < through;
  }

  /** A redacted event may go to other keys than it did before. */
  private void addKeysOf(Event event, RepairScript script) throws ScriptFailure {
    keys.addAll(Refold.keysOrNone(script, event, views.before));
    Event left = views.leftOf(event);
    if (left != null && views.erases()) {
      keys.addAll(Refold.keysOrNone(script, left, views.after));
    }
  }

  @Override
  public void close() {
    if (links != null) {
      links.close();
    }
  }
}
