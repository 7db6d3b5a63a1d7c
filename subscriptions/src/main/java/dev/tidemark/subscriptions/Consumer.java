package dev.tidemark.subscriptions;

/**
 * What a consumer tells its named subscription. A report about something that was not delivered
 * fails the outlet with {@link SubscriptionException.Kind#INVALID}.
 */
public interface Consumer extends Flow {
  /** Every delivered event at or before this position is finished. */
  void finished(long position);

  /** The handler failed on this event and finished those before it. This ends the attachment. */
  void failed(long position, String error);

  void replayFinished(long position);

  /** Ends the attachment without suspicion of any unfinished event. */
  void leave();
}
