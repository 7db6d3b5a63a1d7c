package dev.tidemark.it.storage;

import static dev.tidemark.it.fixture.Fixtures.note;
import static dev.tidemark.it.fixture.Fixtures.positions;
import static dev.tidemark.it.fixture.Fixtures.rejected;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tidemark.client.Append;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.fixture.DuplexCall;
import dev.tidemark.it.fixture.FailureRow;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.fixture.StoredFiles;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Delivery;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.SubscribeRequest;
import dev.tidemark.v1.SubscriptionsGrpc;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** One node of three has a small file system, which fills up while it runs. It needs root. */
@Tag("long")
@EnabledOnOs(OS.LINUX)
class FullDiskTest {
  private static final long RESERVE_BYTES = 128 << 20;

  @RegisterExtension final Rigs rigs = new Rigs();
  @TempDir Path volume;
  private boolean mounted;

  @BeforeEach
  void mount() throws Exception {
    mounted = run("mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", volume) == 0;
    assumeTrue(mounted, "mounting a file system needs root");
  }

  @AfterEach
  void unmount() throws Exception {
    if (mounted) {
      assertThat(run("umount", "--lazy", volume)).isZero();
    }
  }

  @Test
  @FailureRow("Free space is below `--disk-reserve`")
  void aLeaderRefusesAppendsAndAFollowerStopsUntilSpaceIsFreed() throws Exception {
    Rig rig = Rig.of(3).flags("--disk-reserve", "128MiB").build();
    NodeProcess small = rig.node("n1").storeAt(volume.resolve("data"));
    TidemarkClient client = rigs.start(rig).client();
    Append first = note("s");
    client.append(first);
    await().until(() -> transfer(rig, small));

    leaveFree(small, RESERVE_BYTES * 3 / 4);
    rejected(Error.Reason.DISK_FULL, () -> client.append(note("s")));
    assertThat(client.append(first).getReplayed()).isTrue();
    assertThat(client.read(Read.all())).hasSize(1);

    freeSpace(small);
    assertThat(client.append(note("s")).getPosition()).isEqualTo(2);

    leaveFree(small, RESERVE_BYTES * 3 / 4);
    rejected(Error.Reason.DISK_FULL, () -> client.append(note("s")));
    await().until(() -> transfer(rig, rig.node("n2")));
    assertThat(client.append(note("s")).getPosition()).isEqualTo(3);
    assertThat(small.client().read(Read.all())).hasSize(3);

    try (var feed = new DuplexCall<>(small, SubscriptionsGrpc.getSubscribeMethod())) {
      feed.send(SubscribeRequest.getDefaultInstance()).halfClose().next(Delivery::getCaughtUp);
      leaveFree(small, RESERVE_BYTES / 4);
      assertThat(rig.node("n2").client().append(note("s")).getPosition()).isEqualTo(4);

      assertThatThrownBy(() -> feed.next(delivery -> delivery.getEventsCount() > 0))
          .hasMessageContaining("UNAVAILABLE");
      assertThat(small.client().read(Read.all().allowStale())).hasSize(3);
    }

    freeSpace(small);
    assertThat(positions(small.client().read(Read.all()))).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void theLogThatFillsTheDiskIsRefusedBeforeTheOthers() throws Exception {
    Rig rig = Rig.of(1).flags("--disk-reserve", "64MiB").build();
    rig.node("n1").storeAt(volume.resolve("data"));
    TidemarkClient client = rigs.start(rig).client();
    client.admin().createLog("greedy");
    client.admin().createLog("modest");

    rejected(
        Error.Reason.DISK_FULL,
        () -> {
          while (true) {
            client.log("greedy").append(StoredFiles.marked("s", "mark", 900_000));
          }
        });

    assertThat(client.log("modest").append(note("s")).getPosition()).isEqualTo(1);
    assertThat(client.append(note("s")).getPosition()).isEqualTo(1);
  }

  private static boolean transfer(Rig rig, NodeProcess to) {
    return rig.cli("cluster", "transfer", to.id()).awaitExit() == 0;
  }

  private void leaveFree(NodeProcess node, long bytes) throws Exception {
    long excess = Files.getFileStore(volume).getUsableSpace() - bytes;
    Path filler = Files.createTempFile(volume, "filler", "");
    assertThat(run("fallocate", "-l", excess, filler)).isZero();
    await().until(() -> freeBytesSeenBy(node) < bytes + RESERVE_BYTES / 8);
  }

  private void freeSpace(NodeProcess node) throws IOException {
    try (var fillers = Files.newDirectoryStream(volume, "filler*")) {
      for (Path filler : fillers) {
        Files.delete(filler);
      }
    }
    await().until(() -> freeBytesSeenBy(node) > RESERVE_BYTES);
  }

  private static double freeBytesSeenBy(NodeProcess node) throws IOException {
    try (var in = URI.create("http://" + node.httpAddress() + "/metrics").toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.startsWith("tidemark_disk_free_bytes "))
          .mapToDouble(line -> Double.parseDouble(line.substring(line.indexOf(' '))))
          .findAny()
          .orElseThrow();
    }
  }

  private static int run(Object... words) throws IOException, InterruptedException {
    return new ProcessBuilder(Stream.of(words).map(String::valueOf).toList()).start().waitFor();
  }
}
