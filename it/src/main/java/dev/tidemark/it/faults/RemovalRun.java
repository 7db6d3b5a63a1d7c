package dev.tidemark.it.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.stage.BitRot;
import dev.tidemark.it.faults.stage.Stage;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamMetadata;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A run of the faults that meet removal and local appends. Its log has holes, which the other run's
 * checkers forbid, so each round ends with every node compared to a plain model instead.
 */
final class RemovalRun {
  private static final Duration CHANCE = Duration.ofSeconds(20);
  private static final String PRICES = "price-all";
  private static final String COUNT = "count";

  private final Plan plan;
  private final PrintWriter out;
  private final Random random;

  // The model: each key's latest event, and how many events each stream has ever had.
  private final Map<String, UUID> prices = new TreeMap<>();
  private final Set<UUID> readings = new HashSet<>();
  private final Map<String, Integer> counts = new TreeMap<>();
  private int rounds;

  /** How many crashes came while a segment was being rewritten. */
  int crashesInRewrites;

  RemovalRun(Plan plan, PrintWriter out) {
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
      // Slow enough for a crash to meet a rewrite.
      stage.rig.nodes().forEach(node -> node.flags("--reclaim-rate", "1MiB"));
      try {
        drive(stage);
        out.printf(
            "Removal holds: %d rounds, %d crashes in a rewrite, %d local events%n",
            rounds, crashesInRewrites, readings.size());
        return true;
      } catch (RuntimeException e) {
        if (!stage.isAborted()) {
          stage.keep();
          out.printf(
              "FAILED: %s%nThe node logs and data are in %s%nReplay: %s --removal%n",
              e, stage.directory, plan.command());
        }
        return false;
      }
    }
  }

  private void drive(Stage stage) throws IOException {
    TidemarkClient client = stage.rig.start().client();
    client.retention().startCompacting("price-");
    client
        .admin()
        .putProjection(
            COUNT,
            "fromAll().foreachStream().when({$init: () => 0, $any: n => n + 1});",
            OnError.STOP);
    long start = System.nanoTime();
    for (; rounds < 3 || System.nanoTime() - start < plan.duration().toNanos(); rounds++) {
      String fault =
          switch (rounds % 3) {
            case 0 -> crashInCompaction(stage);
            case 1 -> crashInErasure(stage);
            default -> writeOnBothSides(stage);
          };
      stage.rig.nodes().forEach(this::compare);
      out.printf(Locale.ROOT, "%7.1f s  %s%n", (System.nanoTime() - start) / 1e9, fault);
    }
  }

  /** Afterwards one node loses its disk, so its projection has to come from the others. */
  private String crashInCompaction(Stage stage) throws IOException {
    TidemarkClient client = stage.rig.client();
    for (int i = 0; i < 30; i++) {
      var batch = new ArrayList<NewEvent>();
      for (int j = 0; j < 10; j++) {
        String key = "k" + random.nextInt(40);
        boolean deletes = random.nextInt(10) == 0;
        NewEvent event = deletes ? NewEvent.keyDeleted(key) : payload("price").withKey(key);
        prices.compute(key, (same, old) -> deletes ? null : event.id());
        counts.merge(PRICES, deletes ? 0 : 1, Integer::sum);
        batch.add(event);
      }
      client.append(Append.to(PRICES, Expect.any(), batch));
    }
    client.retention().reclaim();
    String crash = crashInRewrite(stage);
    client.retention().reclaim();
    awaitStorage(stage, "space to come back", node -> !node.getReclaiming().getRunning());
    stage.rig.nodes().forEach(this::compare);
    NodeProcess wiped = anyNode(stage);
    stage.kill(List.of(wiped));
    wiped.wipe();
    stage.restart();
    stage.awaitWhole();
    return "compaction: " + crash + ", then " + wiped + " wiped";
  }

  private String crashInErasure(Stage stage) throws IOException {
    TidemarkClient client = stage.rig.client();
    String stream = "person-" + rounds;
    String marker = "marker-" + UUID.randomUUID();
    for (int i = 0; i < 15; i++) {
      List<NewEvent> events =
          Stream.generate(
                  () -> payload(marker).withTags(marker).withMetadata(marker.getBytes(UTF_8)))
              .limit(10)
              .toList();
      client.append(Append.to(stream, Expect.any(), events));
    }
    counts.put(stream, 150);
    client
        .retention()
        .setMetadata(
            stream,
            Expect.any(),
            StreamMetadata.newBuilder().setCustom("{\"of\":\"" + marker + "\"}").build());
    stage.rig.nodes().forEach(this::compare);
    require(
        filesHolding(anyNode(stage), marker).size() >= 2,
        "the search finds the marker in a segment and the Raft log");
    long position = client.retention().erase(stream).getPosition();
    String crash = crashInRewrite(stage);
    awaitStorage(stage, "the erasure", node -> node.getErasedThrough() >= position);
    for (NodeProcess node : stage.rig.nodes()) {
      List<Path> left = filesHolding(node, marker);
      require(left.isEmpty(), "nothing erased is left, but there is " + left);
      require(node.client().read(Read.stream(stream)).isEmpty(), stream + " is empty on " + node);
    }
    return "erasure: " + crash;
  }

  /** The side without a quorum crashes with its spool, and some events go to both sides. */
  private String writeOnBothSides(Stage stage) throws IOException {
    NodeProcess alone = anyNode(stage);
    stage.rig.network().isolate(alone);
    int accepted = 0;
    for (int i = 0; i < 60; i++) {
      List<NewEvent> events = List.of(payload("reading"), payload("reading"));
      accepted += writeLocally(alone, events);
      writeLocally(
          stage.rig.others(alone).get(i % 2),
          List.of(events.get(random.nextInt(2)), payload("reading")));
      if (i == 40) {
        crash(stage, alone).start();
      }
    }
    require(accepted == 60, alone + " accepted all appends without a quorum, but took " + accepted);
    stage.rig.network().heal();
    if (random.nextBoolean()) {
      Waiting.millis(random.nextInt(1500));
      crash(stage, anyNode(stage)).start();
    }
    stage.awaitWhole();
    awaitStorage(stage, "the spools to be merged", node -> node.getSpool().getWaiting() == 0);
    return "local writes: " + alone + " cut off";
  }

  private int writeLocally(NodeProcess node, List<NewEvent> events) {
    events.forEach(event -> readings.add(event.id()));
    counts.put("readings", readings.size());
    return node.client()
                .append(Append.to("readings", Expect.any(), events).withLocalAck())
                .getOutcome()
            == Receipt.Outcome.ACCEPTED
        ? 1
        : 0;
  }

  private String crashInRewrite(Stage stage) throws IOException {
    NodeProcess victim = anyNode(stage);
    boolean met =
        Waiting.atMost(
            CHANCE,
            1,
            () -> BitRot.segments(victim.dataDir()).stream().anyMatch(BitRot::isPartial));
    crashesInRewrites += met ? 1 : 0;
    Waiting.millis(random.nextInt(150));
    crash(stage, victim);
    stage.restart();
    stage.awaitWhole();
    return victim + (met ? " crashed in a rewrite" : " crashed with nothing to rewrite");
  }

  private NodeProcess crash(Stage stage, NodeProcess node) throws IOException {
    stage.kill(List.of(node));
    if (stage.hasVolumes()) {
      stage.volume(node).cutPower();
    }
    return node;
  }

  private void compare(NodeProcess node) {
    TidemarkClient client = node.client();
    var shown = new TreeMap<String, UUID>();
    for (Event event : client.read(Read.stream(PRICES))) {
      require(
          shown.put(event.getTags(0).substring("key:".length()), UUID.fromString(event.getId()))
              == null,
          "each key shows once");
    }
    require(shown.equals(prices), node + " shows each key's latest event");
    List<UUID> merged =
        client.read(Read.stream("readings")).stream()
            .map(event -> UUID.fromString(event.getId()))
            .toList();
    require(
        merged.size() == readings.size() && readings.equals(Set.copyOf(merged)),
        node + " has each local event once");
    Query all =
        Query.prefix(COUNT, "")
            .withMinPosition(client.admin().status().getHead())
            .withPageSize(1000);
    var folded = new TreeMap<String, Integer>();
    Waiting.until(
        "the projection on " + node,
        () -> {
          try {
            client
                .query(all)
                .getRowsList()
                .forEach(row -> folded.put(row.getKey(), Integer.valueOf(row.getState())));
            return true;
          } catch (RejectedException behind) {
            return false;
          }
        });
    require(folded.equals(counts), node + " has counted " + counts + ", but has " + folded);
  }

  private static void awaitStorage(Stage stage, String what, Predicate<NodeStorage> done) {
    Waiting.until(
        what,
        () -> {
          stage.requireAlive();
          return stage.rig.client().retention().storage().getNodesList().stream()
              .allMatch(node -> node.getReachable() && done.test(node));
        });
  }

  /** grep's own failures are files that went away meanwhile. */
  static List<Path> filesHolding(NodeProcess node, String marker) throws IOException {
    Process grep = new ProcessBuilder("grep", "-rlaFs", marker, node.dataDir().toString()).start();
    return new String(grep.getInputStream().readAllBytes(), UTF_8).lines().map(Path::of).toList();
  }

  private NodeProcess anyNode(Stage stage) {
    return stage.rig.nodes().get(random.nextInt(3));
  }

  private static NewEvent payload(String text) {
    return NewEvent.json("Noted", '"' + text + " ".repeat(2000) + '"');
  }

  private static void require(boolean holds, String claim) {
    if (!holds) {
      throw new IllegalStateException("expected that " + claim);
    }
  }
}
