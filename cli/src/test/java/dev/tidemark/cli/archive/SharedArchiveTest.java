package dev.tidemark.cli.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.v1.OnError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three nodes in this process, with one directory as their archive. */
class SharedArchiveTest {
  private static final String COUNT =
      "fromAll().foreachStream().when({$init: () => 0, $any: n => n + 1})";

  @TempDir Path dir;
  private final List<ArchivingNode> nodes = new ArrayList<>();

  @BeforeEach
  void waitPatiently() throws IOException {
    Files.createDirectory(dir.resolve("archive"));
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
  }

  @AfterEach
  void stop() {
    nodes.forEach(ArchivingNode::close);
  }

  /** The first one leads. */
  private void startThree(Consumer<ArchivingNode> prepare) throws IOException {
    var peers = new HashMap<String, InetSocketAddress>();
    for (String id : List.of("n1", "n2", "n3")) {
      try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        peers.put(id, InetSocketAddress.createUnresolved("127.0.0.1", free.getLocalPort()));
      }
      nodes.add(new ArchivingNode(id, dir.resolve(id), dir.resolve("archive"), peers));
    }
    nodes.forEach(prepare);
    nodes.forEach(ArchivingNode::start);
    lead(nodes.get(0));
    await()
        .until(() -> nodes.get(0).client.admin().status().getFeatureLevel() >= FeatureLevel.SCALE);
  }

  private static void lead(ArchivingNode node) {
    await()
        .ignoreExceptions()
        .until(
            () -> {
              node.client.admin().transferLeadership(node.id);
              return node.client.admin().status().getLeader().equals(node.id);
            });
  }

  @Test
  void aDeposedLeadersLateUploadPutsNothingBack() throws Exception {
    startThree(node -> {});
    ArchivingNode deposed = nodes.get(0);
    ArchivingNode next = nodes.get(1);
    deposed.store.writes = new CompletableFuture<>();
    deposed.fill("person", "secret", 40);
    await().until(() -> deposed.store.heldWrites.get() == 1);

    // The others have reclaimed nothing and uploaded nothing when the erasure comes.
    next.store.away = true;
    lead(next);
    long erasure = next.client.retention().erase("person").getPosition();
    next.store.away = false;
    await()
        .until(
            () ->
                next.storage().getErasedThrough() >= erasure
                    && nodes.get(2).storage().getErasedThrough() >= erasure);
    assertThat(deposed.storage().getErasedThrough()).isLessThan(erasure);

    deposed.store.writes.complete(true);
    await().until(() -> deposed.storage().getErasedThrough() >= erasure);
    assertThat(deposed.store.refusedWrites).hasValue(1);
    assertThat(next.archivedText()).contains("person").doesNotContain("secret");
  }

  @Test
  void aWipedNodeServesWithoutTheStoreAndOneWithoutAnArchiveGetsEverything() throws Exception {
    startThree(node -> {});
    ArchivingNode leader = nodes.get(0);
    ArchivingNode wiped = nodes.get(2);
    leader.client.admin().putProjection("count", COUNT, OnError.STOP);
    Append first = Append.to("first", Expect.none(), NewEvent.json("Noted", "{}"));
    leader.client.append(first);
    List<String> written = leader.fill("a", "a", 600);
    leader.client.retention().delete("first", Expect.any());
    long head = leader.seal();
    nodes.forEach(node -> node.awaitDropped(head));
    await().until(() -> !hasFirstRaftFile(leader));

    Directories.delete(wiped.stop().data);
    wiped.store.away = true;
    wiped.start();
    Query count = Query.key("count", "a").withMinPosition(head);
    await()
        .ignoreExceptions()
        .until(() -> wiped.client.query(count).getRows(0).getState().equals("600"));
    assertThat(wiped.storage().getArchive().getDroppedThrough()).isEqualTo(head);
    lead(wiped);
    assertThat(wiped.client.append(first).getReplayed()).isTrue();
    assertThat(wiped.read(Read.stream("first"))).isEmpty();
    wiped.client.append(Append.to("a", Expect.revision(599), NewEvent.json("Noted", "{}")));
    wiped.store.away = false;
    await()
        .ignoreExceptions()
        .until(() -> wiped.read(Read.stream("a").withLimit(600)).equals(written));
    lead(leader);
    assertThat(wiped.stop().start().read(Read.stream("a"))).hasSize(601);

    Directories.delete(wiped.stop().data);
    wiped.store = null;
    wiped.start();
    await()
        .ignoreExceptions()
        .until(() -> wiped.read(Read.stream("a").withLimit(600)).equals(written));
    assertThat(leader.client.admin().status().getWarningsList())
        .singleElement()
        .asString()
        .contains("differ in their --archive", "none on n3");

    // That node now has the only other copy.
    Path lost = leader.objects().get(2);
    Files.delete(lost);
    assertThat(nodes.get(1).stop().start().read(Read.stream("a").withLimit(600)))
        .isEqualTo(written);
    await().until(() -> Files.exists(lost));
  }

  private static boolean hasFirstRaftFile(ArchivingNode node) throws IOException {
    try (Stream<Path> files = Files.walk(node.data.resolve("raft"))) {
      return files.anyMatch(file -> file.getFileName().toString().startsWith("log_0-"));
    } catch (UncheckedIOException purgedMeanwhile) {
      return true;
    }
  }
}
