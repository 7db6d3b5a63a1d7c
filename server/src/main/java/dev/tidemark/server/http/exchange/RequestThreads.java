package dev.tidemark.server.http.exchange;

import java.util.EnumMap;
import java.util.Map;

/**
 * Shares out the port's threads, of which each request holds one until it is over. Streams get at
 * most half. While a consumer is connected, appends and awaits leave some free: they may be waiting
 * for that consumer, whose acknowledgements are requests too.
 */
public final class RequestThreads {
  /** What a request may hold its thread for. */
  public enum Use {
    BRIEF,
    POLICY_WAIT,
    STREAM,
    CONSUMER
  }

  private static final int SPARE = 16;

  private final int threads;
  private final Map<Use, Integer> held = new EnumMap<>(Use.class);

  public RequestThreads(int threads) {
    this.threads = threads;
  }

  synchronized void take(Use use) {
    int streams = held(Use.STREAM) + held(Use.CONSUMER);
    if ((use == Use.STREAM || use == Use.CONSUMER) && streams >= threads / 2) {
      throw new HttpFailure(429, "this node has as many HTTP streams open as it may");
    } else if (use != Use.BRIEF
        && held(Use.CONSUMER) > 0
        && streams + held(Use.POLICY_WAIT) >= threads - SPARE) {
      throw new HttpFailure(
          429, "this node has as many HTTP requests waiting as it may; try again");
    }
    held.merge(use, 1, Integer::sum);
  }

  synchronized void release(Use use) {
    held.merge(use, -1, Integer::sum);
  }

  private int held(Use use) {
    return held.getOrDefault(use, 0);
  }
}
