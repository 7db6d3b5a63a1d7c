package dev.tidemark.subscriptions.named;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.subscriptions.delivery.SubscriberHandle;
import dev.tidemark.subscriptions.delivery.SubscriptionException;
import dev.tidemark.subscriptions.retry.HandlerFailure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a consumer tells its named subscription. A report about something that was not delivered
 * fails the connection with {@link SubscriptionException.Kind#INVALID}.
 */
public interface ConsumerHandle extends SubscriberHandle {
  /** Every delivered event at or before this position is finished. */
  void finished(long position);

  /** These events are finished, whatever is true of earlier ones. */
  void finishedEach(List<Long> positions);

  /**
   * The handler failed on this event. Unless the consumer works side by side, it has finished those
   * before it, and is now detached.
   */
  void failed(long position, HandlerFailure failure);

  default void failed(long position, String error) {
    failed(position, new HandlerFailure(error));
  }

  void replayFinished(long position);

  /**
   * Reads a delivered event from the log, so it may block. Null if the event has been removed
   * since, which leaves nothing to do but finish it.
   *
   * @throws UnreadableRecordException while the event awaits its repair, or the archive is away
   */
  @Nullable Event readAgain(long position);

  /** Detaches the consumer, and counts no failure against any event that it has not finished. */
  void leave();
}
