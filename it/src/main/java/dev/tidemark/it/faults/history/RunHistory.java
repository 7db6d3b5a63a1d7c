package dev.tidemark.it.faults.history;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongSupplier;

/**
 * Everything that a run saw of one log. Any thread may add to it, until the checkers read it. Times
 * are milliseconds into the run.
 */
public final class RunHistory {
  /** What the harness did, such as a fault. */
  public record Note(long time, String text) {}

  /**
   * A node's log and projection after the last fault has healed.
   *
   * @param readAt when the reading of it had ended
   * @param commitTimes by position, in milliseconds since 1970
   */
  public record Replica(
      long readAt, List<Entry> log, Map<Long, Long> commitTimes, Map<String, Tally> tallies) {}

  /** A fault that struck, and the time for which it was in force. */
  public record Injected(String kind, long start, long end) {}

  /** A node had no process between these times. */
  public record Outage(String node, long start, long end) {}

  /** A SELECT of an event, begun after an answer that reported the SQL sink as passed. */
  public record Select(long start, UUID due, boolean found) {}

  /** Whether a node had an event in its own log, asked after an answer that said so. */
  public record ReplicaRead(String node, UUID due, long end, boolean found) {}

  /**
   * A default read of the oldest event in a stream that has a max-age.
   *
   * @param revision -1 if the stream read as empty
   */
  public record OldestRead(long start, String node, long revision) {}

  /** The server listed this event as parked by a propagator. */
  public record Listed(long time, String propagator, long position) {}

  /**
   * From this position on, the subscription whose filter changes selects streams with this prefix.
   */
  public record FilterChange(long from, String prefix) {}

  public final Queue<ObservedAppend> calls = new ConcurrentLinkedQueue<>();

  /** Appends that mix an id that is written with a new one. */
  public final Queue<ObservedAppend> partialRepeats = new ConcurrentLinkedQueue<>();

  public final Queue<Look> looks = new ConcurrentLinkedQueue<>();
  public final Queue<ReplicaRead> replicaReads = new ConcurrentLinkedQueue<>();
  public final Queue<OldestRead> oldestReads = new ConcurrentLinkedQueue<>();

  /** The reason of each read or query that ended in an error. */
  public final Queue<String> failedLooks = new ConcurrentLinkedQueue<>();

  /** Reads and queries that never ended. */
  public final Queue<String> unansweredLooks = new ConcurrentLinkedQueue<>();

  /** What nodes served for records whose bits had been flipped. */
  public final Queue<Entry> rereads = new ConcurrentLinkedQueue<>();

  public final Queue<Select> selects = new ConcurrentLinkedQueue<>();

  /** The SQL sink's table at the end, in the order of its inserts. */
  public final Queue<Entry> rows = new ConcurrentLinkedQueue<>();

  public final Queue<ObservedDeliveries> feeds = new ConcurrentLinkedQueue<>();

  /** In the order in which they happened. */
  public final Queue<Handling> handlings = new ConcurrentLinkedQueue<>();

  public final Queue<FilterChange> filterChanges = new ConcurrentLinkedQueue<>();

  /** What the subscription whose filter changes was given, duplicates included. */
  public final Queue<Entry> sorted = new ConcurrentLinkedQueue<>();

  public final Queue<Listed> parked = new ConcurrentLinkedQueue<>();
  public final Queue<Note> notes;
  public final Queue<Injected> faults;
  public final Queue<Outage> outages;

  /** The step at which each crash in a change of members came. */
  public final Queue<String> membershipCrashes;

  public final Queue<Long> leaderDeaths = new ConcurrentLinkedQueue<>();

  /** What kept the run from going on, such as a node that did not come back. */
  public final Queue<String> breakdowns;

  public final Map<String, Replica> replicas = new TreeMap<>();

  /** The true time at which the run began. */
  public final Instant origin;

  /** From this time on, only the dead and the poisoned propagator were at fault. */
  public long calmFrom = Long.MAX_VALUE;

  private final LongSupplier clock;

  /** The clock gives the milliseconds since {@code origin}, and never goes back. */
  public RunHistory(Instant origin, LongSupplier clock) {
    this.origin = origin;
    this.clock = clock;
    notes = new ConcurrentLinkedQueue<>();
    faults = new ConcurrentLinkedQueue<>();
    outages = new ConcurrentLinkedQueue<>();
    membershipCrashes = new ConcurrentLinkedQueue<>();
    breakdowns = new ConcurrentLinkedQueue<>();
  }

  /** For another log of the same run. The two share what was done to the cluster. */
  public RunHistory(RunHistory other) {
    origin = other.origin;
    clock = other.clock;
    notes = other.notes;
    faults = other.faults;
    outages = other.outages;
    membershipCrashes = other.membershipCrashes;
    breakdowns = other.breakdowns;
  }

  public long now() {
    return clock.getAsLong();
  }

  public void note(String text) {
    long time = now();
    notes.add(new Note(time, origin.plusMillis(time) + " " + text));
  }

  /** How many faults were in force at the same time as another. */
  public long overlappingFaults() {
    return faults.stream().filter(this::overlaps).count();
  }

  public boolean overlaps(Injected fault) {
    return faults.stream()
        .anyMatch(
            other ->
                !other.equals(fault) && other.start() < fault.end() && fault.start() < other.end());
  }

  /** Records what keeps the run from going on. */
  public void breakDown(Exception cause) {
    breakdowns.add("at " + now() + " ms: " + cause);
  }
}
