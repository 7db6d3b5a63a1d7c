package dev.tidemark.cli.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.cli.OneNode;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.v1.ErasureRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A single node whose archive an operator, or a mount, changes under it. */
class ArchiveMishapsTest {
  @TempDir Path dir;
  private ArchivingNode node;

  @BeforeEach
  void prepare() throws IOException {
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
    node =
        new ArchivingNode(
            "n1", dir.resolve("data"), Files.createDirectory(dir.resolve("archive")), Map.of());
  }

  @AfterEach
  void stop() {
    node.close();
  }

  private long erase(String stream) {
    return node.client
        .retention()
        .erase(ErasureRequest.newBuilder().setTag(stream).setKeepFacts(true).build())
        .getPosition();
  }

  private void awaitErased(long erasure) {
    await().until(() -> node.storage().getErasedThrough() >= erasure);
  }

  private void awaitObstacle(String text) {
    await().until(() -> node.storage().getObstaclesList().toString().contains(text));
  }

  private OneNode.Result verify() {
    return node.stop().run("verify " + node.data + " --archive " + node.store.location());
  }

  @Test
  void neitherAnEmptyMountPointNorAnotherStoreBecomesTheArchive() throws Exception {
    node.keepLocal = Long.MAX_VALUE;
    node.start().fill("person", "secret", 40);
    await().until(() -> node.storage().getArchive().getArchivedSegments() == 1);
    Path folder = node.stop().objects().get(0).getParent();
    Path real = Files.move(node.archive, dir.resolve("real"));
    Files.createDirectory(node.archive);
    node.start();
    long erasure = erase("person");
    awaitObstacle("it has no");
    assertThat(node.archive).isEmptyDirectory();

    Files.writeString(
        Files.createDirectory(folder).resolve("format"),
        "tidemark archive 1\n" + "0".repeat(32) + "\n");
    awaitObstacle("has the id 0000");
    assertThat(node.storage().getErasedThrough()).isLessThan(erasure);

    Directories.delete(node.archive);
    Files.move(real, node.archive);
    awaitErased(erasure);
    assertThat(node.archivedText()).contains("person").doesNotContain("secret");

    Path fresh = Files.createDirectory(dir.resolve("fresh"));
    node.stop().store = new GatedStore(fresh);
    node.keepLocal = 0;
    node.start().awaitDropped(40);
  }

  @Test
  void anObjectThatIsPutBackLosesWhatWasErasedMeanwhile() throws Exception {
    node.start().fill("person", "secret", 20);
    node.fill("other", "private", 20);
    node.awaitDropped(node.seal());
    Path object = node.objects().get(0);
    byte[] old = Files.readAllBytes(object);
    Files.delete(object);
    awaitErased(erase("person"));
    Path late = Files.write(dir.resolve("late"), old);
    assertThat(node.store.write(node.archive.relativize(object).toString(), late, null)).isFalse();

    node.stop();
    Files.write(object, old);
    assertThat(verify().out()).contains(object.toString(), "from before the erasure");
    node.start();
    await().ignoreExceptions().until(() -> !node.archivedText().contains("secret"));
    assertThat(node.archivedText()).contains("private");

    // The node does not see these two being put back.
    assertThat(node.run("reclaim").exit()).isZero();
    Files.write(object, old);
    assertThat(node.run("reclaim").exit()).isZero();
    assertThat(node.archivedText()).doesNotContain("secret");
    Files.write(object, old);
    awaitErased(erase("other"));
    assertThat(node.archivedText()).doesNotContain("secret", "private");
    assertThat(verify().exit()).isZero();

    Path state = Files.write(node.data.resolve("log/archive"), new byte[3]);
    assertThat(verify().out().lines()).singleElement().asString().contains(state + " is damaged");
  }

  @Test
  void verifyChecksEveryLog() throws Exception {
    node.keepLocal = Long.MAX_VALUE;
    assertThat(node.start().run("log create acme").exit()).isZero();
    OneNode.Result sound = verify();
    assertThat(sound.out()).contains("log default is sound", "log acme is sound");

    Files.write(node.data.resolve("logs/acme/manifest"), new byte[20]);
    OneNode.Result damaged = verify();
    assertThat(damaged.exit()).isEqualTo(1);
    assertThat(damaged.out()).contains("log acme: ", "manifest");
    assertThat(node.run("verify --json " + node.data).out())
        .contains("\"outcome\":\"damaged\"", "\"log\":\"acme\"");
  }

  @Test
  void aRestoreThatFailsLeavesNoObjects() throws Exception {
    node.start().fill("a", "a", 80);
    Path backup = dir.resolve("backup");
    assertThat(node.run("backup " + backup).exit()).isZero();
    node.stop();
    Path second;
    try (Stream<Path> files = Files.walk(backup)) {
      second =
          files
              .filter(file -> file.getFileName().toString().startsWith("000000000002"))
              .findAny()
              .orElseThrow();
    }
    Path aside = Files.move(second, dir.resolve("aside"));
    Path store = Files.createDirectory(dir.resolve("store"));
    Path target = dir.resolve("target");
    String restore = "restore " + backup + " --data " + target;
    assertThat(node.run(restore + " --archive file:" + store).exit()).isEqualTo(1);
    assertThat(store).isEmptyDirectory();

    // What a crash leaves.
    Files.move(aside, second);
    Files.createFile(Files.createDirectory(store.resolve("crashed")).resolve("object"));
    Files.writeString(target.resolve("restoring"), "crashed file:" + store + "\n");
    assertThat(node.run(restore).err()).contains("has left the folder crashed");
    assertThat(node.run(restore + " --archive file:" + store).exit()).isZero();
    assertThat(store.toFile().list()).hasSize(1).doesNotContain("crashed");
  }
}
