package dev.tidemark.subscriptions;

/** What a member of a group says of an event. */
public enum Verdict {
  ACK,
  RETRY,
  PARK,
  SKIP
}
