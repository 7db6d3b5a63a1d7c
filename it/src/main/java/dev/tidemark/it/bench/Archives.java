package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Workload;
import dev.tidemark.client.EventReader;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.it.bench.measure.BulkLoad;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.measure.VariedEvents;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Poll;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.OnError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The rows of a log that is twenty times {@code --keep-local}, with a directory as its archive. */
record Archives(Rounds rounds, Report report, int events) {
  /** An event takes at least this much in a segment. */
  private static final int STORED_BYTES = 400;

  private static final int STREAMS = 10_000;
  private static final String COUNT = "count";

  void run() throws IOException {
    if (report.wants(BenchRow.ARCHIVE)) {
      oneNode();
      wipedNodes();
    }
  }

  private long keepLocalBytes() {
    return (long) events * STORED_BYTES / 20;
  }

  private Rig start(int nodes, boolean archives) throws IOException {
    Rig rig =
        Rig.of(nodes)
            .javaOptions(Objects.requireNonNullElse(System.getenv("TIDEMARK_JAVA_OPTS"), ""))
            .flags("--segment-size", Long.toString(Math.min(64 << 20, keepLocalBytes() / 3)))
            .build();
    if (archives) {
      Path archive = Files.createDirectory(rig.directory().resolve("archive"));
      rig.nodes()
          .forEach(
              node ->
                  node.flags(
                      "--archive",
                      "file:" + archive,
                      "--keep-local",
                      Long.toString(keepLocalBytes())));
    }
    return rig.start();
  }

  /** Returns the mean size of the events' JSON, once every node with an archive has caught up. */
  private double load(Rig rig, int count) {
    var varied = new VariedEvents();
    try (var loader = new BulkLoad(rig.client(), turn -> varied.next())) {
      BulkLoad.feed(new Workload(STREAMS), count, loader);
    }
    rig.client().admin().takeSnapshot();
    awaitArchived(rig);
    return varied.meanBytes();
  }

  private void awaitArchived(Rig rig) {
    Poll.until(
        "the log to be archived",
        () ->
            Optional.of(rig.client().retention().storage())
                .filter(
                    status ->
                        status.getNodesList().stream()
                            .map(NodeStorage::getArchive)
                            .allMatch(
                                archive ->
                                    archive.getArchivedSegments() == archive.getSealedSegments()
                                        && archive.getLocalBytes() <= keepLocalBytes())));
  }

  private void oneNode() throws IOException {
    try (Rig archived = start(1, true);
        Rig local = start(1, false)) {
      double jsonBytes = load(archived, events);
      load(local, events);
      long localBytes = sizeOfSealed(local.leader().dataDir().resolve("log/segments"));
      Report.check(localBytes >= 20 * keepLocalBytes(), "a log of twenty times --keep-local");
      report.compare(
          String.format(
              Locale.ROOT, "Archive for each event, with %.0f bytes of varied JSON", jsonBytes),
          Side.of((double) sizeOfSealed(archived.directory().resolve("archive")) / events, "bytes"),
          "its segment on a node's disk",
          Side.of((double) localBytes / events, "bytes"),
          null);

      long dropped =
          archived.client().retention().storage().getNodes(0).getArchive().getDroppedThrough();
      List<Supplier<Double>> scans =
          List.of(() -> scanRate(archived, dropped), () -> scanRate(local, dropped));
      Rounds.runUnmeasured(scans);
      List<Series> rates = rounds.interleave(scans);
      report.compare(
          String.format(Locale.ROOT, "Catch-up read of %,d archived events", dropped),
          Side.of(rates.get(0), "/s"),
          "from the node's disk",
          Side.of(rates.get(1), "/s"),
          Target.atLeast(0.5));

      var withArchive = new ShopWorkload(archived.client());
      var without = new ShopWorkload(local.client());
      for (int i = 0; i < 3; i++) {
        rounds.warm("archive", withArchive.appends(64));
        rounds.warm("no archive", without.appends(64));
      }
      List<Runs> runs = rounds.interleave("archive", withArchive.appends(64), without.appends(64));
      report.compare(
          "Appends to a log twenty times --keep-local, 64 in flight",
          Side.rate(runs.get(0)),
          "the same log with no archive",
          Side.rate(runs.get(1)),
          Target.atLeast(0.9));
      awaitArchived(archived);
      withArchive.check();
      without.check();
    }
  }

  /**
   * The open segment, which is sparse, is the only directory with a file of Chronicle's metadata.
   */
  private static long sizeOfSealed(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files
          .filter(
              file ->
                  Files.isRegularFile(file) && !Files.exists(file.resolveSibling("metadata.cq4t")))
          .mapToLong(file -> file.toFile().length())
          .sum();
    }
  }

  private static double scanRate(Rig rig, long through) {
    return through
        / Rounds.secondsFor(
            () -> {
              long read = 0;
              try (EventReader all = rig.client().scan(Read.all().through(through))) {
                for (Event event : all) {
                  read += event.getData().isEmpty() ? 0 : 1;
                }
              }
              Report.check(read == through, "a scanned store");
            });
  }

  private void wipedNodes() throws IOException {
    try (Rig large = start(3, true);
        Rig small = start(3, true)) {
      for (Rig rig : List.of(large, small)) {
        rig.client()
            .admin()
            .putProjection(
                COUNT,
                "fromAll().foreachStream().when({$init: () => 0, $any: n => n + 1});",
                OnError.STOP);
        load(rig, rig == large ? events : events / 10);
        rig.nodes().forEach(Archives::awaitServing);
      }
      List<Series> times =
          rounds.interleave(List.of(() -> secondsToServe(large), () -> secondsToServe(small)));
      report.compare(
          String.format(
              Locale.ROOT,
              "%,d events in %,d streams, from a wiped node's start to its first query and read",
              events,
              STREAMS),
          Side.of(times.get(0), "s"),
          "a tenth of the events",
          Side.of(times.get(1), "s"),
          Target.atMost(2));
    }
  }

  private static double secondsToServe(Rig rig) {
    NodeProcess node = rig.others(rig.leader()).get(0).kill().wipe();
    return Rounds.secondsFor(() -> awaitServing(node.start()));
  }

  /** Returns once the node has read the first event, and its projection has reached the head. */
  private static void awaitServing(NodeProcess node) {
    Poll.until(
        node + " to serve",
        () -> {
          try {
            Event last = node.client().read(Read.all().backwards().withLimit(1)).get(0);
            String state =
                node.client()
                    .query(Query.key(COUNT, last.getStream()).withMinPosition(last.getPosition()))
                    .getRows(0)
                    .getState();
            Report.check(Long.parseLong(state) == last.getRevision() + 1, "a wiped node");
            return node.client().read(Read.all().withLimit(1)).stream().findAny();
          } catch (TidemarkException notYet) {
            return Optional.empty();
          }
        });
  }
}
