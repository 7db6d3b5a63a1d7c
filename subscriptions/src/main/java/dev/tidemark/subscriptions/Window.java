package dev.tidemark.subscriptions;

import dev.tidemark.log.Event;
import dev.tidemark.log.Page;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * What one attachment has been given and has not finished, and so its progress. It keeps positions,
 * never events. The pump adds and the consumer's thread removes, hence the lock.
 */
final class Window {
  static final int MAX_EVENTS = 8192;
  static final int MAX_BYTES = 8 << 20;

  private record Unfinished(long position, int sizeBytes) {}

  /**
   * The window as it stood when the attachment ended.
   *
   * @param inHand how many events were unfinished, a replay included
   * @param oldestInHand the position of the first of them, or 0
   * @param replayed the latest replay that was finished, or 0
   */
  record Account(
      long progress, long deliveredThrough, int inHand, long oldestInHand, long replayed) {}

  private final Deque<Unfinished> unfinished = new ArrayDeque<>();
  private final long singlyAfter;
  private final long singlyThrough;
  private long unfinishedBytes;

  /** Every selected event through here is unfinished, finished, or known to be unapplied. */
  private long readThrough;

  /** The highest position that the consumer has been told of, and so may report. */
  private long toldThrough;

  private long deliveredThrough;
  private long replaying;
  private long replayed;
  private boolean sealed;

  Window(long after, long singlyAfter, long singlyThrough) {
    this.readThrough = after;
    this.toldThrough = after;
    this.singlyAfter = singlyAfter;
    this.singlyThrough = singlyThrough;
  }

  /** How many events the next page may hold. */
  synchronized int room() {
    if (replaying != 0 || unfinishedBytes >= MAX_BYTES) {
      return 0;
    }
    if (readThrough >= singlyAfter && readThrough < singlyThrough) {
      return unfinished.isEmpty() ? 1 : 0;
    }
    if (!unfinished.isEmpty() && isSuspect(unfinished.getLast().position())) {
      return 0;
    }
    int room = MAX_EVENTS - unfinished.size();
    return readThrough < singlyAfter ? (int) Math.min(room, singlyAfter - readThrough) : room;
  }

  /** The last position that the next page may hold, so that no suspect shares a page. */
  synchronized long pageEnd() {
    return readThrough < singlyAfter ? singlyAfter : Long.MAX_VALUE;
  }

  synchronized boolean isEmpty() {
    return unfinished.isEmpty() && replaying == 0;
  }

  synchronized long progress() {
    return unfinished.isEmpty() ? readThrough : unfinished.getFirst().position() - 1;
  }

  /** Records a page before it is sent, since the answer may come at once. False once sealed. */
  synchronized boolean add(Page page, boolean sending) {
    if (sealed) {
      return false;
    }
    for (Event event : page.events()) {
      int sizeBytes = event.sizeBytes();
      unfinished.add(new Unfinished(event.position(), sizeBytes));
      unfinishedBytes += sizeBytes;
      deliveredThrough = event.position();
    }
    readThrough = Math.max(readThrough, page.through());
    toldThrough = sending ? readThrough : toldThrough;
    return true;
  }

  /** False once sealed. */
  synchronized boolean addReplay(long position) {
    if (!sealed) {
      replaying = position;
    }
    return !sealed;
  }

  /** False if the position was never delivered. */
  synchronized boolean finish(long position) {
    if (position < 0 || position > toldThrough) {
      return false;
    }
    while (!sealed && !unfinished.isEmpty() && unfinished.getFirst().position() <= position) {
      unfinishedBytes -= unfinished.removeFirst().sizeBytes();
    }
    return true;
  }

  /** Finishes what came before a failed event. False if that event is not in hand. */
  synchronized boolean finishBefore(long position) {
    if (replaying != 0) {
      return position == replaying;
    }
    return unfinished.stream().anyMatch(event -> event.position() == position)
        && finish(position - 1);
  }

  /** False if that event is not being replayed. */
  synchronized boolean finishReplay(long position) {
    if (replaying == 0 || position != replaying) {
      return false;
    }
    replayed = position;
    replaying = 0;
    return true;
  }

  /** Ends a replay without finishing it. */
  synchronized void dropReplay() {
    replaying = 0;
  }

  synchronized long replayed() {
    return replayed;
  }

  /** Ends deliveries, so that nothing the consumer never saw can be blamed for its death. */
  synchronized Account seal() {
    sealed = true;
    return new Account(
        progress(),
        deliveredThrough,
        unfinished.size() + (replaying == 0 ? 0 : 1),
        unfinished.isEmpty() ? replaying : unfinished.getFirst().position(),
        replayed);
  }

  private boolean isSuspect(long position) {
    return position > singlyAfter && position <= singlyThrough;
  }
}
