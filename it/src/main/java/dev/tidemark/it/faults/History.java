package dev.tidemark.it.faults;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** Everything that a run saw. Any thread may add to it, until the checkers read it. */
final class History {
  /** What the harness did, such as a fault. */
  record Note(long time, String text) {}

  /** A node's log and projection after the last fault has healed. */
  record Replica(List<Entry> log, Map<String, Tally> tallies) {}

  final Queue<Call> calls = new ConcurrentLinkedQueue<>();

  /** Appends that mix an id that is written with a new one. */
  final Queue<Call> partialRepeats = new ConcurrentLinkedQueue<>();

  final Queue<Look> looks = new ConcurrentLinkedQueue<>();

  /** The reason of each read or query that ended in an error. */
  final Queue<String> failedLooks = new ConcurrentLinkedQueue<>();

  /** Reads and queries that never ended. */
  final Queue<String> unansweredLooks = new ConcurrentLinkedQueue<>();

  /** What nodes served for records whose bits had been flipped. */
  final Queue<Entry> rereads = new ConcurrentLinkedQueue<>();

  final Queue<Sql.Select> selects = new ConcurrentLinkedQueue<>();

  /** The SQL sink's table at the end, in the order of its inserts. */
  final Queue<Entry> rows = new ConcurrentLinkedQueue<>();

  final Queue<Feed> feeds = new ConcurrentLinkedQueue<>();
  final Queue<Note> notes = new ConcurrentLinkedQueue<>();
  final Queue<Fault> faults = new ConcurrentLinkedQueue<>();
  final Queue<Long> leaderDeaths = new ConcurrentLinkedQueue<>();

  /** What kept the run from going on, such as a node that did not come back. */
  final Queue<String> breakdowns = new ConcurrentLinkedQueue<>();

  final Map<String, Replica> replicas = new TreeMap<>();

  /** From this time on, only the dead and the poisoned propagator were at fault. */
  long calmFrom = Long.MAX_VALUE;

  private final long origin = System.nanoTime();

  long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - origin);
  }

  void note(String text) {
    notes.add(new Note(now(), Instant.now() + " " + text));
  }

  /** Writes one line for each thing seen, with a file for each replica. */
  void write(Path directory) throws IOException {
    write(directory.resolve("faults.txt"), notes, breakdowns);
    write(directory.resolve("appends.txt"), calls, partialRepeats);
    write(directory.resolve("reads.txt"), looks, rereads, failedLooks, unansweredLooks);
    write(directory.resolve("sql.txt"), selects, rows);
    try (var out = new PrintWriter(Files.newBufferedWriter(directory.resolve("feeds.txt")))) {
      for (Feed feed : feeds) {
        feed.entries().forEach(entry -> out.println(feed.name() + " " + entry));
      }
    }
    for (var replica : replicas.entrySet()) {
      write(
          directory.resolve("final-" + replica.getKey() + ".txt"),
          replica.getValue().log(),
          replica.getValue().tallies().entrySet());
    }
  }

  private static void write(Path file, Collection<?>... parts) throws IOException {
    try (var out = new PrintWriter(Files.newBufferedWriter(file))) {
      for (Collection<?> part : parts) {
        part.forEach(out::println);
      }
    }
  }
}
