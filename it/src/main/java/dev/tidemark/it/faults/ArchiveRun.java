package dev.tidemark.it.faults;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.it.faults.stage.SharedArchive;
import dev.tidemark.it.faults.stage.Stage;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.OnError;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A run of the faults that meet the archive. Most of its log has left the nodes' disks, and each
 * round ends with every node compared to a plain model.
 */
final class ArchiveRun {
  private static final Duration CHANCE = Duration.ofSeconds(5);
  private static final String COUNT = "count";
  private static final int KINDS = 4;

  private final Plan plan;
  private final PrintWriter out;
  private final Random random;

  // The model: the ids that each stream shows, and how many events it has ever had.
  private final Map<String, List<String>> shown = new TreeMap<>();
  private final Map<String, Integer> counts = new TreeMap<>();
  private int rounds;

  /** How many crashes and pauses came while the node was writing an object. */
  int faultsInUploads;

  ArchiveRun(Plan plan, PrintWriter out) {
    this.plan = plan;
    this.out = out;
    random = new Random(plan.seed());
  }

  /**
   * Does at least one round of each kind. Returns whether all held; if not, the evidence is kept.
   */
  boolean run() throws IOException {
    try (var stage = new Stage(plan.parent(), plan.segmentSize(), Stage.newHistory())) {
      if (plan.volumes()) {
        stage.mountVolumes(plan.volumeBytes());
      }
      var archive = new SharedArchive(stage.directory);
      stage
          .rig
          .nodes()
          .forEach(node -> node.flags("--archive", archive.location(), "--keep-local", "512KiB"));
      try {
        drive(stage, archive);
        out.printf(
            "The archive holds: %d rounds, %d faults in an upload, %d events%n",
            rounds, faultsInUploads, counts.values().stream().mapToInt(count -> count).sum());
        return true;
      } catch (RuntimeException e) {
        if (!stage.isAborted()) {
          stage.keep();
          out.printf(
              "FAILED: %s%nThe node logs and data are in %s%nReplay: %s --archive%n",
              e, stage.directory, plan.command());
        }
        return false;
      }
    }
  }

  private void drive(Stage stage, SharedArchive archive) throws IOException {
    stage
        .rig
        .start()
        .client()
        .admin()
        .putProjection(
            COUNT,
            "fromAll().foreachStream().when({$init: () => 0, $any: n => n + 1});",
            OnError.STOP);
    long start = System.nanoTime();
    for (; rounds < KINDS || System.nanoTime() - start < plan.duration().toNanos(); rounds++) {
      String fault =
          switch (rounds % KINDS) {
            case 0 -> crashInUpload(stage);
            case 1 -> eraseUnderFault(stage, archive, false);
            case 2 -> wipeInOutage(stage, archive);
            default -> eraseUnderFault(stage, archive, true);
          };
      awaitArchived(stage, stage.rig.nodes());
      stage.rig.nodes().forEach(this::compare);
      out.printf(Locale.ROOT, "%7.1f s  %s%n", (System.nanoTime() - start) / 1e9, fault);
    }
  }

  private String crashInUpload(Stage stage) throws IOException {
    NodeProcess leader = stage.rig.leader();
    CompletableFuture<Void> writing =
        CompletableFuture.runAsync(
            () -> write(stage, "order-" + rounds, "order", 500), task -> new Thread(task).start());
    String when = awaitUpload(leader);
    crash(stage, leader);
    writing.join();
    return "upload: " + leader + " crashed " + when;
  }

  /** A paused leader is deposed, and goes on with its upload once the others have erased. */
  private String eraseUnderFault(Stage stage, SharedArchive archive, boolean pauses)
      throws IOException {
    String stream = "person-" + rounds;
    String marker = "marker-" + UUID.randomUUID();
    write(stage, stream, marker, 300);
    awaitArchived(stage, stage.rig.nodes());
    stage.rig.nodes().forEach(this::compare);
    require(!archive.holding(marker).isEmpty(), "the search finds the marker in the archive");
    NodeProcess leader = stage.rig.leader();
    String when = "";
    if (pauses) {
      CompletableFuture<Void> writing =
          CompletableFuture.runAsync(
              () -> write(stage, stream, marker, 200), task -> new Thread(task).start());
      when = awaitUpload(leader);
      leader.pause();
      writing.join();
      stage.rig.others(leader).forEach(this::compareRows);
    }
    long position = stage.rig.client().retention().erase(stream).getPosition();
    shown.put(stream, List.of());
    Predicate<NodeStorage> erased = node -> node.getErasedThrough() >= position;
    if (pauses) {
      awaitStorage(stage, stage.rig.others(leader), "the erasure on the others", erased);
      require(archive.holding(marker).isEmpty(), "the erasure has left nothing in the archive");
      leader.resume();
      Waiting.until(
          "the erasure on " + leader,
          () -> {
            require(holding(archive, marker).isEmpty(), "the deposed leader puts nothing back");
            return erased.test(storageOf(leader));
          });
    } else {
      when = awaitUpload(leader);
      crash(stage, leader);
    }
    awaitStorage(stage, stage.rig.nodes(), "the erasure", erased);
    List<Path> left = new ArrayList<>(archive.holding(marker));
    for (NodeProcess node : stage.rig.nodes()) {
      left.addAll(RemovalRun.filesHolding(node, marker));
    }
    require(left.isEmpty(), "nothing erased is left, but there is " + left);
    return "erasure: " + leader + (pauses ? " paused " : " crashed ") + when;
  }

  private static List<Path> holding(SharedArchive archive, String marker) {
    try {
      return archive.holding(marker);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Afterwards an object is damaged while the nodes still have their own copies. */
  private String wipeInOutage(Stage stage, SharedArchive archive) throws IOException {
    archive.takeAway();
    write(stage, "order-" + rounds, "order", 300);
    awaitStorage(
        stage,
        stage.rig.nodes(),
        "the outage to be noticed",
        node -> node.getArchive().getFailing());
    NodeProcess wiped = stage.rig.nodes().get(random.nextInt(3));
    stage.kill(List.of(wiped));
    wiped.wipe();
    stage.restart();
    stage.awaitWhole();
    compareRows(wiped);
    try {
      wiped.client().read(Read.stream("order-0"));
      require(false, wiped + " has not fetched the history");
    } catch (RejectedException e) {
      require(
          e.reason() == Reason.ARCHIVE_UNAVAILABLE,
          "an old read names the archive, but got " + e.getMessage());
    }
    archive.bringBack();
    awaitArchived(stage, stage.rig.nodes());
    Path damaged = archive.damageNewest(random);
    write(stage, "order-" + rounds, "order", 500);
    return "outage: " + wiped + " wiped, then " + damaged.getFileName() + " damaged";
  }

  private String awaitUpload(NodeProcess node) {
    boolean met = Waiting.atMost(CHANCE, 0, () -> SharedArchive.isUploading(node.dataDir()));
    faultsInUploads += met ? 1 : 0;
    LockSupport.parkNanos(random.nextInt(3_000_000));
    return met ? "in an upload" : "with nothing to upload";
  }

  private void crash(Stage stage, NodeProcess node) throws IOException {
    stage.kill(List.of(node));
    stage.crashDisk(node, random);
    stage.restart();
    stage.awaitWhole();
  }

  private void write(Stage stage, String stream, String text, int events) {
    for (int i = 0; i < events; i += 10) {
      List<NewEvent> batch =
          Stream.generate(() -> NewEvent.json("Noted", '"' + text + " ".repeat(2000) + '"'))
              .limit(10)
              .toList();
      Append append = Append.to(stream, Expect.any(), batch);
      Waiting.untilAccepted("an append", () -> stage.rig.client().append(append));
      batch.forEach(
          event ->
              shown.computeIfAbsent(stream, first -> new ArrayList<>()).add(event.id().toString()));
      counts.merge(stream, batch.size(), Integer::sum);
    }
  }

  private void compare(NodeProcess node) {
    shown.forEach(
        (stream, ids) ->
            require(
                node.client().read(Read.stream(stream)).stream()
                    .map(Event::getId)
                    .toList()
                    .equals(ids),
                node + " shows the events of " + stream));
    compareRows(node);
  }

  private void compareRows(NodeProcess node) {
    Query all =
        Query.prefix(COUNT, "")
            .withMinPosition(node.client().admin().status().getHead())
            .withPageSize(1000);
    var folded = new TreeMap<String, Integer>();
    Waiting.untilAccepted(
        "the projection on " + node,
        () ->
            node.client()
                .query(all)
                .getRowsList()
                .forEach(row -> folded.put(row.getKey(), Integer.valueOf(row.getState()))));
    require(folded.equals(counts), node + " has counted " + counts + ", but has " + folded);
  }

  private static void awaitArchived(Stage stage, List<NodeProcess> nodes) {
    awaitStorage(
        stage,
        nodes,
        "all to be archived",
        node -> {
          NodeStorage.Archive archive = node.getArchive();
          return node.getObstaclesCount() == 0
              && archive.getArchivedSegments() == archive.getSealedSegments()
              && archive.getLocalBytes() <= 512 << 10;
        });
  }

  private static void awaitStorage(
      Stage stage, List<NodeProcess> nodes, String what, Predicate<NodeStorage> done) {
    Waiting.until(
        what,
        () -> {
          stage.requireAlive();
          return nodes.stream().map(ArchiveRun::storageOf).allMatch(done);
        });
  }

  private static NodeStorage storageOf(NodeProcess node) {
    return node.client().retention().storage().getNodesList().stream()
        .filter(each -> each.getId().equals(node.id()))
        .findAny()
        .orElseThrow();
  }

  private static void require(boolean holds, String claim) {
    if (!holds) {
      throw new IllegalStateException("expected that " + claim);
    }
  }
}
