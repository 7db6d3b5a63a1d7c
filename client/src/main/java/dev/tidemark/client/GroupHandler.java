package dev.tidemark.client;

/** Handles a consumer group's events, one at a time, on the subscription's thread. */
@FunctionalInterface
public interface GroupHandler {
  /** It must settle the event, now or later. If it throws, the event is retried. */
  void handle(GroupEvent event) throws Exception;
}
