package dev.tidemark.node.read;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.read.LinkTarget;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Grants;
import dev.tidemark.v1.Event;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes the messages for a reader of one stream or of the whole log. It reads the index and may
 * read the log, so it stays off the network's threads.
 */
public final class EventPresenter {
  /**
   * A message is ended once it has this size, since small links may have large targets. With one
   * more link and its target, it still stays within 4 MiB.
   */
  public static final int MAX_MESSAGE_BYTES = 1 << 20;

  private static final int PAGE_BYTES_PER_LINK = 32 << 10;

  private final EventLog log;
  private final @Nullable StreamSource derived;
  private final boolean resolvesLinks;
  private final Grants grants;

  public EventPresenter(EventLog log, String stream, boolean resolvesLinks, Grants grants) {
    this.grants = grants;
    this.log = log;
    this.derived = StreamSource.isDerived(stream) ? log.source(stream) : null;
    this.resolvesLinks = resolvesLinks;
  }

  /** Whether each message is just the stored event. */
  boolean isPlain() {
    return derived == null && !resolvesLinks;
  }

  /**
   * How many events to read for a page of this size. A link's target is not counted in the page and
   * may be far larger, so the largest page has 32 links.
   */
  public int maxEvents(int pageBytes) {
    return resolvesLinks && derived == null
        ? Math.max(1, pageBytes / PAGE_BYTES_PER_LINK)
        : Integer.MAX_VALUE;
  }

  public Event.Builder present(dev.tidemark.log.event.Event selected) {
    if (selected.body().type().equals(ErasureEvents.NOTICE)) {
      return ApiMessages.event(selected);
    }
    Event.Builder message = ApiMessages.event(derived == null ? selected : derived.show(selected));
    dev.tidemark.log.event.Event target =
        !resolvesLinks ? null : derived != null ? selected : targetOf(selected);
    return target == null ? message : message.setTarget(ApiMessages.event(target));
  }

  private dev.tidemark.log.event.@Nullable Event targetOf(dev.tidemark.log.event.Event event) {
    LinkTarget link = LinkTarget.of(event);
    long head = log.head();
    return link == null || !grants.mayRead(link.stream())
        ? null
        : log.eventAt(
            log.positionOf(link.stream(), link.revision(), head),
            log.clock().following(head, head));
  }

  /** The messages for the first of these events: at least one, and as many as one message holds. */
  List<Event.Builder> presentSome(List<dev.tidemark.log.event.Event> selected) {
    var messages = new ArrayList<Event.Builder>();
    long bytes = 0;
    for (int i = 0; i < selected.size() && bytes < MAX_MESSAGE_BYTES; i++) {
      Event.Builder message = present(selected.get(i));
      bytes +=
          message.getTarget().getSerializedSize() + (isPlain() ? 0 : selected.get(i).sizeBytes());
      messages.add(message);
    }
    return messages;
  }
}
