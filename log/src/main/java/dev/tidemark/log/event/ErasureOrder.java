package dev.tidemark.log.event;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * What is to be erased: a stream, the events with a tag, or the events at some positions. The last
 * kind is a follow-up, by which the cluster erases what it has derived from erased events.
 *
 * @param stream empty unless a stream is erased
 * @param tagHash empty unless a tag is erased
 * @param keepFacts the events are redacted, and not hidden
 * @param everywhere it also reaches what the nodes have derived from the events
 * @param root for a follow-up, the position of the user's erasure that led to it. Otherwise 0
 */
public record ErasureOrder(
    String stream,
    String tagHash,
    List<Long> positions,
    boolean keepFacts,
    boolean everywhere,
    String user,
    long root) {
  /** Appends wait while the events are looked up, so their number is bounded. */
  public static final int MAX_EVENTS = 100_000;

  public static final int MAX_STREAMS = 10_000;

  /** The follow-ups that erase the events at these positions, each within the limits. */
  public static List<ErasureOrder> followUps(long root, boolean keepFacts, List<Long> positions) {
    var orders = new ArrayList<ErasureOrder>();
    for (int from = 0; from < positions.size(); from += MAX_STREAMS) {
      List<Long> part = positions.subList(from, Math.min(positions.size(), from + MAX_STREAMS));
      orders.add(new ErasureOrder("", "", List.copyOf(part), keepFacts, true, "", root));
    }
    return orders;
  }

  /** The tag of the events that belong to the user's erasure at a position. */
  public static String tagOf(long root) {
    return "$erasure:" + root;
  }

  public NewEvent toEvent(UUID id) {
    return ErasureEvents.event(
        id, ErasureEvents.ORDERED, this, root == 0 ? List.of() : List.of(tagOf(root)));
  }

  public static ErasureOrder parse(byte[] data) {
    return ErasureEvents.parse(data, ErasureOrder.class);
  }
}
