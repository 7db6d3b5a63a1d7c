package dev.tidemark.it.faults;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.it.faults.stage.SharedArchive;
import dev.tidemark.it.faults.stage.Stage;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.OnError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One log of an {@link ArchiveRun}: its plain model, and the rounds that strike it. */
final class ArchivedLog {
  private static final Duration CHANCE = Duration.ofSeconds(5);
  private static final String COUNT = "count";
  private static final String OLDEST = "oldest";

  private final Stage stage;
  private final StagedLog log;
  private final SharedArchive archive;
  private final long keptBytes;
  private final Random random;

  // The model: the ids that each stream shows, and how many events it has ever had.
  private final Map<String, List<String>> shown = new TreeMap<>();
  private final Map<String, Integer> counts = new TreeMap<>();

  int faultsInUploads;
  int moves;

  /** Gives the log its projection, and more events than a node keeps of it. */
  ArchivedLog(Stage stage, StagedLog log, SharedArchive archive, long keptBytes, Random random) {
    this.stage = stage;
    this.log = log;
    this.archive = archive;
    this.keptBytes = keptBytes;
    this.random = random;
    log.client()
        .admin()
        .putProjection(
            COUNT,
            "fromAll().foreachStream().when({$init: () => 0, $any: n => n + 1});",
            OnError.STOP);
    write(OLDEST, "order", 600);
  }

  String crashInUpload(int round) throws IOException {
    NodeProcess leader = log.leader();
    CompletableFuture<Void> writing =
        CompletableFuture.runAsync(
            () -> write("order-" + round, "order", 500), task -> new Thread(task).start());
    String when = crashInUploadAndMove(leader);
    writing.join();
    return "upload: " + leader + " crashed " + when;
  }

  /** A paused leader is deposed, and goes on with its upload once the others have erased. */
  String eraseUnderFault(int round, boolean pauses) throws IOException {
    String stream = "person-" + round;
    String marker = "marker-" + UUID.randomUUID();
    write(stream, marker, 300);
    awaitArchived();
    compare();
    require(!archive.holding(marker).isEmpty(), "the search finds the marker in the archive");
    NodeProcess leader = log.leader();
    List<NodeProcess> others = log.holders().stream().filter(node -> !node.equals(leader)).toList();
    String when = "";
    if (pauses) {
      CompletableFuture<Void> writing =
          CompletableFuture.runAsync(
              () -> write(stream, marker, 200), task -> new Thread(task).start());
      when = awaitUpload(leader);
      leader.pause();
      writing.join();
      others.forEach(this::compareRows);
    }
    long position = log.client().retention().erase(stream).getPosition();
    shown.put(stream, List.of());
    Predicate<NodeStorage> erased = node -> node.getErasedThrough() >= position;
    if (pauses) {
      awaitStorage(others, "the erasure on the others", erased);
      require(archive.holding(marker).isEmpty(), "the erasure has left nothing in the archive");
      leader.resume();
      Waiting.until(
          "the erasure on " + leader,
          () -> {
            require(holding(archive, marker).isEmpty(), "the deposed leader puts nothing back");
            return erased.test(storageOf(leader));
          });
    } else {
      when = crashInUploadAndMove(leader);
    }
    awaitStorage(log.holders(), "the erasure", erased);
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
  String wipeInOutage(int round) throws IOException {
    archive.takeAway();
    write("order-" + round, "order", 300);
    awaitStorage(log.holders(), "the outage to be noticed", node -> node.getArchive().getFailing());
    NodeProcess wiped = anyHolder();
    stage.kill(List.of(wiped));
    wiped.wipe();
    stage.restart();
    archive.bringBack();
    stage.awaitWhole();
    compareRows(wiped);
    archive.takeAway();
    try {
      log.clientOf(wiped).read(Read.stream(OLDEST));
      require(false, wiped + " has not fetched the history");
    } catch (RejectedException e) {
      require(
          e.reason() == Reason.ARCHIVE_UNAVAILABLE,
          "an old read names the archive, but got " + e.getMessage());
    }
    CompletableFuture<?> move =
        log.isDefault() ? CompletableFuture.completedFuture(true) : startMove();
    archive.bringBack();
    move.join();
    stage.awaitWhole();
    awaitArchived();
    Path damaged = archive.damageNewest(log.listed().getLogId(), random);
    write("order-" + round, "order", 500);
    return "outage: " + wiped + " wiped, then " + damaged.getFileName() + " damaged";
  }

  private String awaitUpload(NodeProcess node) {
    boolean met = Waiting.atMost(CHANCE, 0, () -> SharedArchive.isUploading(log.directoryOn(node)));
    faultsInUploads += met ? 1 : 0;
    LockSupport.parkNanos(random.nextInt(3_000_000));
    return met ? "in an upload" : "with nothing to upload";
  }

  private String crashInUploadAndMove(NodeProcess leader) throws IOException {
    CompletableFuture<Void> moved = log.isDefault() ? CompletableFuture.allOf() : startMove();
    String when = awaitUpload(leader) + (moved.isDone() ? "" : ", during a move");
    stage.kill(List.of(leader));
    stage.crashDisk(leader, random);
    stage.restart();
    moved.join();
    stage.awaitWhole();
    return when;
  }

  /** It is done once the old copy's files are gone. */
  private CompletableFuture<Void> startMove() {
    NodeProcess from = anyHolder();
    NodeProcess to = log.spareNode(log.holders());
    moves++;
    return CompletableFuture.runAsync(
        () -> {
          log.move(from, to);
          log.awaitDeletedOn(from);
        },
        task -> new Thread(task).start());
  }

  private NodeProcess anyHolder() {
    List<NodeProcess> holders = log.holders();
    return holders.get(random.nextInt(holders.size()));
  }

  /** Every node must show just what the model has, by itself or by forwarding. */
  void compare() {
    stage.rig.nodes().forEach(this::compare);
  }

  int events() {
    return counts.values().stream().mapToInt(count -> count).sum();
  }

  private void write(String stream, String text, int events) {
    for (int i = 0; i < events; i += 10) {
      List<NewEvent> batch =
          Stream.generate(() -> NewEvent.json("Noted", '"' + text + " ".repeat(2000) + '"'))
              .limit(10)
              .toList();
      Append append = Append.to(stream, Expect.any(), batch);
      Waiting.untilAccepted("an append", () -> log.client().append(append));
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
                log.clientOf(node).read(Read.stream(stream)).stream()
                    .map(Event::getId)
                    .toList()
                    .equals(ids),
                node + " shows the events of " + stream + " in " + log));
    compareRows(node);
  }

  private void compareRows(NodeProcess node) {
    Query all =
        Query.prefix(COUNT, "")
            .withMinPosition(log.clientOf(node).admin().status().getHead())
            .withPageSize(1000);
    var folded = new TreeMap<String, Integer>();
    Waiting.untilAccepted(
        "the projection on " + node,
        () ->
            log.clientOf(node)
                .query(all)
                .getRowsList()
                .forEach(row -> folded.put(row.getKey(), Integer.valueOf(row.getState()))));
    require(folded.equals(counts), node + " has counted " + counts + ", but has " + folded);
  }

  void awaitArchived() {
    awaitStorage(
        log.holders(),
        "all of " + log + " to be archived",
        node -> {
          NodeStorage.Archive archive = node.getArchive();
          return node.getObstaclesCount() == 0
              && archive.getArchivedSegments() == archive.getSealedSegments()
              && archive.getLocalBytes() <= keptBytes;
        });
  }

  private void awaitStorage(List<NodeProcess> nodes, String what, Predicate<NodeStorage> done) {
    Waiting.until(
        what,
        () -> {
          stage.requireAlive();
          return nodes.stream().map(this::storageOf).allMatch(done);
        });
  }

  private NodeStorage storageOf(NodeProcess node) {
    return log.clientOf(node).retention().storage().getNodesList().stream()
        .filter(each -> each.getId().equals(node.id()))
        .findAny()
        .orElseThrow();
  }

  private static void require(boolean holds, String claim) {
    if (!holds) {
      throw new IllegalStateException("expected that " + claim);
    }
  }

  @Override
  public String toString() {
    return log.name();
  }
}
