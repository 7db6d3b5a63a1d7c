package dev.tidemark.it.storage;

import static dev.tidemark.it.fixture.Fixtures.rejected;
import static dev.tidemark.it.fixture.Fixtures.succeed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tidemark.cli.archive.S3Store;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.fixture.FailureRow;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.NodeHttp;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.it.rig.S3Server;
import dev.tidemark.log.archive.DirectoryStore;
import dev.tidemark.log.archive.LogFolder;
import dev.tidemark.log.archive.ObjectStore;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.NodeStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;

/** The archive on a real S3 server, and on a directory that must behave like one. */
class ArchiveStoresTest {
  private static S3Server s3;

  @RegisterExtension final Rigs rigs = new Rigs();
  @TempDir Path dir;

  private static S3Server s3() throws IOException {
    assumeTrue(S3Server.isAvailable());
    if (s3 == null) {
      System.setProperty("aws.disableEc2Metadata", "true");
      s3 = S3Server.start();
    }
    return s3;
  }

  @AfterAll
  static void stop() {
    if (s3 != null) {
      s3.close();
    }
  }

  @Test
  void aDirectoryKeepsTheContractOfAStore() throws IOException {
    checkContract(new DirectoryStore(Files.createDirectory(dir.resolve("archive"))));
  }

  @Test
  void s3KeepsTheContractOfAStore() throws IOException {
    try (var store = new S3Store(S3Server.BUCKET, "contract/", s3().endpoint(), s3.credentials())) {
      checkContract(store);
    }
    var wrong = StaticCredentialsProvider.create(AwsBasicCredentials.create(s3.keyId, "wrong"));
    try (var store = new S3Store(S3Server.BUCKET, "", s3.endpoint(), wrong)) {
      assertThatThrownBy(() -> store.tail("a/b", 1))
          .isInstanceOf(IOException.class)
          .hasMessage("it answers 403 SignatureDoesNotMatch")
          .hasNoCause();
    }
  }

  private void checkContract(ObjectStore store) throws IOException {
    Path first = Files.writeString(dir.resolve("first"), "0123456789");
    Path second = Files.writeString(dir.resolve("second"), "abcdefghij");
    assertThat(store.tail("log/key", 4)).isNull();
    assertThat(store.read("log/key", 0, 4)).isEmpty();
    assertThat(store.write("log/key", first, null)).isTrue();
    assertThat(store.write("log/key", second, null)).isFalse();
    ObjectStore.Tail tail = store.tail("log/key", 4);
    assertThat(tail.bytes()).asString().isEqualTo("6789");
    assertThat(store.tail("log/key", 99).bytes()).asString().isEqualTo("0123456789");
    assertThat(store.read("log/key", 8, 4)).asString().isEqualTo("89");
    assertThat(store.read("log/key", 20, 4)).isEmpty();

    assertThat(store.write("log/key", second, tail.version())).isTrue();
    assertThat(store.write("log/key", first, tail.version())).isFalse();
    assertThat(store.write("log/absent", first, tail.version())).isFalse();
    assertThat(store.read("log/key", 1, 2)).asString().isEqualTo("bc");

    assertThat(store.write("log2/key", first, null)).isTrue();
    new LogFolder(store, "log").delete();
    assertThat(store.tail("log/key", 4)).isNull();
    assertThat(store.tail("log2/key", 4)).isNotNull();
  }

  @Test
  @Tag("long")
  @FailureRow({
    "The archive is away, slow or refuses the node",
    "An object in the archive is damaged or missing"
  })
  void aNodeOutlastsAStoreThatHangsAndAnObjectThatIsLost() throws Exception {
    String endpoint = s3().endpoint().toString();
    Rig rig = Rig.of(1).flags("--segment-size", "64KiB", "--archive-endpoint", endpoint).build();
    NodeProcess node =
        rig.node("n1")
            .environment("TIDEMARK_SERVE_ARCHIVE", "s3://" + S3Server.BUCKET + "/a/b/")
            .environment("TIDEMARK_SERVE_KEEP_LOCAL", "0");
    s3.environment().forEach(node::environment);
    TidemarkClient client = rigs.start(rig).client();
    client.append(Append.to("person", Expect.any(), Fixtures.events(100)));
    client.append(Append.to("old", Expect.any(), Fixtures.events(3000)));
    long erasure = client.retention().erase("person").getPosition();
    await()
        .until(
            () ->
                storage(client).getErasedThrough() >= erasure
                    && storage(client).getArchive().getLocalBytes() == 0);
    node.kill().start();

    var failures = new CopyOnWriteArrayList<Throwable>();
    var delivered = new AtomicInteger();
    s3.signal("STOP");
    try (Subscription unused =
        client.subscribe(
            Subscribe.matching(Fixtures.prefix("old")).onError(failures::add),
            (event, attachment) -> delivered.incrementAndGet())) {
      try {
        client.append(Append.to("new", Expect.any(), Fixtures.events(3000)));
        rejected(Error.Reason.ARCHIVE_UNAVAILABLE, () -> client.read(Read.stream("old")));
        assertThat(client.read(Read.stream("new"))).hasSize(3000);
        assertThat(client.admin().status().getWarningsList())
            .singleElement()
            .asString()
            .contains("s3://events/a/b is failing");
        assertThat(NodeHttp.metrics(node)).contains("tidemark_archive_failing 1.0");
        await().until(() -> !failures.isEmpty());
        assertThat(((RejectedException) failures.get(0)).reason())
            .isEqualTo(Error.Reason.ARCHIVE_UNAVAILABLE);
      } finally {
        s3.signal("CONT");
      }
      await()
          .until(
              () -> delivered.get() == 3000 && storage(client).getArchive().getLocalBytes() == 0);
    }

    succeed(rig.cli("backup", "backup"));
    assertThat(node.process().err() + node.process().out()).doesNotContain(s3.secret, s3.keyId);
    String first =
        rig.directory()
            .resolve("backup/segments")
            .toFile()
            .list((parent, name) -> name.startsWith("000000000001"))[0];
    try (var store = new S3Store(S3Server.BUCKET, "a/b/", s3.endpoint(), s3.credentials())) {
      store.delete(client.admin().status().getLogId() + "/" + first);
    }
    node.kill().start();
    assertThat(rejected(Error.Reason.DAMAGED, () -> client.read(Read.stream("old"))).getName())
        .endsWith(first);
    assertThat(client.read(Read.stream("new"))).hasSize(3000);

    succeed(rig.run("restore", "backup", "--data", node.kill().wipe().dataDir().toString()));
    assertThat(node.start().client().read(Read.stream("old"))).hasSize(3000);
  }

  private static NodeStorage storage(TidemarkClient client) {
    return client.retention().storage().getNodes(0);
  }
}
