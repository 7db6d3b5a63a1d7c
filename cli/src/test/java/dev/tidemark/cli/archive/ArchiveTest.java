package dev.tidemark.cli.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.cli.OneNode;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.Match;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.Schedule;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.cluster.ratis.RatisFactory;
import dev.tidemark.node.LogNode;
import dev.tidemark.node.LogSettings;
import dev.tidemark.node.OpenParts;
import dev.tidemark.node.append.AppendObserver;
import dev.tidemark.node.archive.Archive;
import dev.tidemark.node.archive.ArchiveSettings;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.runtime.Environment;
import dev.tidemark.v1.ErasureRequest;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.StreamMetadata;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A single node with a directory as its archive. */
class ArchiveTest {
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

  private ArchivingNode node(String name) {
    var node = new ArchivingNode("n1", dir.resolve(name), dir.resolve("archive"), Map.of());
    nodes.add(node);
    return node;
  }

  private static Error refusal(ThrowingCallable call) {
    return assertThatExceptionOfType(RejectedException.class).isThrownBy(call).actual().error();
  }

  @Test
  void everyKindOfReaderReachesWhatHasLeftTheDisk() throws Exception {
    ArchivingNode node = node("data");
    node.segmentBytes = 3 << 20;
    List<String> written = node.start().fill("a-1", "a", 7000);
    node.awaitDropped(node.seal());
    node.stop().start();

    assertThat(node.read(Read.all())).isEqualTo(written);
    assertThat(node.read(Read.stream("a-1").from(4321).withLimit(1)))
        .containsExactly(written.get(4321));
    var backwards = new ArrayList<>(node.read(Read.all().backwards()));
    Collections.reverse(backwards);
    assertThat(backwards).isEqualTo(written);

    node.stop().start();
    List<String> delivered = Collections.synchronizedList(new ArrayList<>());
    try (Subscription unused =
        node.client.subscribe(
            Subscribe.all(),
            (event, attachment) -> delivered.add(event.getData().toStringUtf8()))) {
      await().until(() -> delivered.size() == written.size());
    }
    assertThat(delivered).isEqualTo(written);
    node.client.admin().putProjection("count", COUNT, OnError.STOP);
    await()
        .ignoreExceptions()
        .until(() -> node.client.state("count", "a-1").equals(Optional.of("7000")));
    assertThat(node.run("storage").out()).contains(node.store.location(), "3 of 3 segments");
    assertThat(node.run("storage --json").out()).contains("\"dropped_through\":7000");

    Directories.delete(node.stop().data.resolve("log/index"));
    node.store.away = true;
    assertThatThrownBy(node::start).hasMessageContaining("the cable is out");
    node.store.away = false;
    assertThat(node.start().read(Read.stream("a-1"))).isEqualTo(written);

    node.stop().store = null;
    assertThatThrownBy(node::start).hasMessageContaining("start this node with --archive");
  }

  @Test
  void aSlowOrAbsentStoreHoldsUpOnlyWhatIsInIt() throws Exception {
    ArchivingNode node = node("data").start();
    Append first = Append.to("old", Expect.none(), NewEvent.json("Noted", "{}").withTags("seat"));
    node.client.append(first);
    node.client
        .retention()
        .setMetadata("old", Expect.any(), StreamMetadata.newBuilder().setMaxCount(999).build());
    node.fill("old", "a", 100);
    node.awaitDropped(node.seal());
    node.stop().start();

    node.store.reads = new CompletableFuture<>();
    List<CompletableFuture<Error>> stuck =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> refusal(() -> node.read(Read.stream("old"))),
                        task -> new Thread(task).start()))
            .limit(24)
            .toList();
    await().until(() -> node.store.heldReads.get() > 0);
    assertThat(node.client.append(first).getReplayed()).isTrue();
    assertThat(
            refusal(
                    () ->
                        node.client.append(
                            Append.to("new", Expect.any(), NewEvent.json("Noted", "{}"))
                                .failIf(Match.tags("seat"))))
                .getReason())
        .isEqualTo(Error.Reason.CONDITION_FAILED);
    List<String> recent = node.fill("new", "b", 100);
    assertThat(node.read(Read.all().from(103))).isEqualTo(recent);
    assertThat(stuck).noneMatch(CompletableFuture::isDone);

    node.store.away = true;
    node.store.reads.complete(true);
    assertThat(stuck).allMatch(read -> read.join().getReason() == Error.Reason.ARCHIVE_UNAVAILABLE);
    assertThat(node.run("read old --json").out()).contains("\"reason\":\"archive-unavailable\"");
    assertThat(node.get("/v1/streams/old").statusCode()).isEqualTo(503);
    assertThat(node.client.admin().status().getWarningsList())
        .singleElement()
        .asString()
        .contains("on n1", "the cable is out");
    assertThat(node.get("/metrics").body()).contains("tidemark_archive_failing 1.0");
    long head = node.seal();
    assertThat(node.storage().getArchive().getLocalBytes()).isPositive();

    node.store.away = false;
    node.awaitDropped(head);
    assertThat(node.read(Read.stream("old"))).hasSize(101);
    await().until(() -> node.client.admin().status().getWarningsList().isEmpty());

    node.store.away = true;
    node.stop().start().client.retention().delete("old", Expect.any());
  }

  @Test
  void aCopyThatIsWrongIsReplacedBeforeTheNodeDropsItsOwn() throws Exception {
    ArchivingNode node = node("data");
    node.keepLocal = Long.MAX_VALUE;
    List<String> written = node.start().fill("a", "a", 160);
    long head = node.seal();
    await().until(() -> node.storage().getArchive().getArchivedSegments() == 4);
    List<Path> objects = node.stop().objects();
    byte[] flipped = Files.readAllBytes(objects.get(0));
    flipped[20] ^= 1;
    Files.write(objects.get(0), flipped);
    Files.copy(objects.get(3), objects.get(1), StandardCopyOption.REPLACE_EXISTING);
    Files.delete(objects.get(2));

    node.keepLocal = 0;
    node.start().awaitDropped(head);
    assertThat(node.read(Read.all())).isEqualTo(written);

    node.stop();
    String verify = "verify " + node.data;
    assertThat(node.run(verify).err()).contains("4 segments are only in the archive");
    assertThat(node.run(verify + " --archive " + node.store.location()).exit()).isZero();
    byte[] sound = Files.readAllBytes(objects.get(0));
    Files.write(objects.get(0), flipped);
    OneNode.Result damaged = node.run(verify + " --archive " + node.store.location());
    assertThat(damaged.exit()).isEqualTo(1);
    assertThat(damaged.out()).contains(objects.get(0).toString());

    node.start();
    assertThat(refusal(() -> node.read(Read.all())).getReason()).isEqualTo(Error.Reason.DAMAGED);
    assertThat(node.read(Read.all().from(41))).isEqualTo(written.subList(40, 160));
    assertThat(node.client.admin().status().getWarningsList())
        .singleElement()
        .asString()
        .contains(objects.get(0).toString());
    Files.write(objects.get(0), sound);
    await().until(() -> node.client.admin().status().getWarningsList().isEmpty());
    assertThat(node.read(Read.all())).isEqualTo(written);
  }

  @Test
  void theArchiveStandsInForADamagedDiskAndGivesADueSchedule() throws Exception {
    ArchivingNode node = node("data");
    node.keepLocal = Long.MAX_VALUE;
    List<String> written = node.start().fill("a", "a", 80);
    await().until(() -> node.storage().getArchive().getArchivedSegments() == 2);
    Files.write(node.stop().data.resolve("log/segments/000000000001/offsets"), new byte[0]);
    assertThat(node.start().read(Read.stream("a"))).isEqualTo(written);

    node.stop().keepLocal = 0;
    node.start()
        .client
        .schedules()
        .put(Schedule.of("later", "b", NewEvent.json("Due", "1"), Duration.ofSeconds(2)));
    node.awaitDropped(node.seal());
    node.stop().start();
    await().until(() -> node.read(Read.stream("b")).equals(List.of("1")));

    Files.write(node.stop().data.resolve("log/archive"), new byte[3]);
    node.start();
    await().ignoreExceptions().until(() -> node.read(Read.stream("a")).equals(written));
  }

  @Test
  void anErasureCleansAProjectionFromArchivedEvents() throws Exception {
    ArchivingNode node = node("data").start();
    node.client
        .admin()
        .putProjection(
            "texts",
            "fromAll().when({$init: () => [], Noted(s, e) { s.push(e.data.trim()); }})",
            OnError.STOP);
    node.fill("person", "secret", 40);
    node.fill("other", "kept", 40);
    node.awaitDropped(node.seal());
    long erasure =
        node.client
            .retention()
            .erase(ErasureRequest.newBuilder().setTag("person").setEverywhere(true).build())
            .getPosition();
    await().until(() -> node.client.retention().erasure(erasure).orElseThrow().hasFinishTime());
    assertThat(node.client.state("texts", "").orElseThrow())
        .contains("kept39")
        .doesNotContain("secret");
    assertThat(node.archivedText()).doesNotContain("secret");
  }

  @Test
  void nothingGoesToAStoreThatIgnoresConditionsOrIsAnotherOne() throws Exception {
    ArchivingNode node = node("data");
    node.store.ignoresConditions = true;
    node.start().fill("a", "a", 40);
    await()
        .until(
            () -> node.storage().getObstaclesList().toString().contains("ignores the conditions"));
    assertThat(node.objects()).isEmpty();
    node.store.ignoresConditions = false;
    node.awaitDropped(40);

    Path mountPoint = Files.createDirectory(dir.resolve("unmounted"));
    node.stop().store = new GatedStore(mountPoint);
    node.start().fill("a", "b", 40);
    assertThat(refusal(() -> node.read(Read.all())).getMessage())
        .contains("not this log's archive");
    assertThat(mountPoint).isEmptyDirectory();

    // An archive moves by being copied.
    Path moved = Files.move(node.stop().archive, dir.resolve("moved"));
    node.store = new GatedStore(moved);
    node.start().awaitDropped(80);
    assertThat(node.read(Read.all())).hasSize(80);
  }

  @Test
  void removalReachesArchivedSegments() throws Exception {
    ArchivingNode node = node("data").start();
    node.fill("person", "secret", 50);
    node.fill("booking", "private", 50);
    node.fill("sensor", "stale", 50);
    List<String> kept = node.fill("other", "kept", 50);
    node.awaitDropped(node.seal());
    assertThat(node.archivedText()).contains("secret", "private", "stale");

    node.store.away = true;
    node.client
        .retention()
        .erase(ErasureRequest.newBuilder().setTag("booking").setKeepFacts(true).build());
    long erasure = node.client.retention().erase("person").getPosition();
    await().until(() -> node.storage().getArchive().getFailing());
    assertThat(node.storage().getErasedThrough()).isLessThan(erasure);
    node.store.away = false;
    await().until(() -> node.storage().getErasedThrough() >= erasure);
    assertThat(node.archivedText()).doesNotContain("secret", "private").contains("stale");
    assertThat(node.client.read(Read.stream("booking"))).hasSize(50).allMatch(Event::getRedacted);

    node.client
        .retention()
        .setMetadata("sensor", Expect.any(), StreamMetadata.newBuilder().setMaxCount(1).build());
    assertThat(node.run("reclaim").exit()).isZero();
    assertThat(node.archivedText()).doesNotContain("stale48").contains("stale49");
    assertThat(node.read(Read.stream("other"))).isEqualTo(kept);
  }

  @Test
  void aBackupNeedsNoArchiveAndARestoredCopySharesThePrefix() throws Exception {
    ArchivingNode node = node("data").start();
    List<String> written = node.fill("a", "secret", 120);
    node.awaitDropped(node.seal());
    Path backup = dir.resolve("backup");
    assertThat(node.run("backup " + backup).exit()).isZero();

    ArchivingNode plain = node("plain");
    plain.store = null;
    assertThat(plain.run("restore " + backup + " --data " + plain.data).exit()).isZero();
    assertThat(plain.start().read(Read.all())).isEqualTo(written);

    ArchivingNode copy = node("copy");
    OneNode.Result restored =
        copy.run(
            "restore "
                + backup
                + " --data "
                + copy.data
                + " --keep-local 0 --archive "
                + copy.store.location());
    assertThat(restored.exit()).as(restored::toString).isZero();
    assertThat(copy.data.resolve("log/segments")).isDirectoryNotContaining("glob:**/000000000001*");
    assertThat(copy.start().read(Read.all())).isEqualTo(written);

    long erasure = copy.client.retention().erase("a").getPosition();
    await().until(() -> copy.storage().getErasedThrough() >= erasure);
    assertThat(node.stop().start().read(Read.all())).isEqualTo(written);
  }

  @Test
  void logsShareTheRoomOnTheDiskAndOneIsDeletedAlone() throws Exception {
    var logIds = new ArrayList<String>();
    for (int events : new int[] {40, 400, 400}) {
      ArchivingNode node = node("log" + logIds.size());
      node.store = null;
      node.start().fill("a", "a", events);
      node.seal();
      logIds.add(node.client.admin().status().getLogId());
      node.stop();
    }
    Environment environment = Environment.system();
    var store = new GatedStore(dir.resolve("archive"));
    long room = 1 << 20;
    try (var opened = new OpenParts()) {
      Archive archive =
          opened.add(new Archive(new ArchiveSettings(store, room), environment.scheduler()));
      var logs = new ArrayList<LogNode>();
      for (ArchivingNode node : nodes) {
        var settings =
            new LogSettings(
                node.config(),
                new AllowList(List.of()),
                null,
                SweepSettings.DEFAULT,
                SpoolSettings.DEFAULT,
                Duration.ZERO,
                archive);
        logs.add(
            opened.add(
                new LogNode(
                    settings,
                    environment,
                    new RatisFactory(node.config(), environment.scheduler()),
                    new AppendObserver() {},
                    Throwable::printStackTrace)));
        logs.get(logs.size() - 1).start("");
      }
      Supplier<List<NodeStorage.Archive>> states =
          () -> logs.stream().map(log -> log.operations().monitor().archiveValues()).toList();
      await()
          .until(
              () ->
                  states.get().stream().mapToLong(NodeStorage.Archive::getLocalBytes).sum() <= room
                      && states.get().stream()
                          .allMatch(
                              state -> state.getArchivedSegments() == state.getSealedSegments()));
      assertThat(states.get().get(0).getDroppedThrough()).isZero();
      assertThat(states.get().subList(1, 3))
          .allMatch(state -> state.getDroppedThrough() > 0 && state.getLocalBytes() > room / 4);

      int requests = store.requests.get();
      await().during(Duration.ofSeconds(1)).until(() -> store.requests.get() == requests);

      logs.get(1).close();
      archive.delete(logIds.get(1)).join();
      assertThat(dir.resolve("archive").toFile().list())
          .containsExactlyInAnyOrder(logIds.get(0), logIds.get(2));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--keep-local 1GiB|--keep-local needs --archive",
        "--archive /tmp|--archive takes file:DIR",
        "--archive file://host/share|--archive takes file:DIR",
        "--archive s3://key:hunter2@bucket/p|--archive takes file:DIR",
        "--archive s3://bucket/a/../b|--archive takes file:DIR",
        "--archive file:a --archive-endpoint http://127.0.0.1:1|--archive-endpoint needs --archive s3",
        "--archive s3://bucket --archive-endpoint http://key:hunter2@127.0.0.1:1|--archive-endpoint takes"
      })
  void badOptionsAreRefusedWithoutBeingRepeated(String options, String message) {
    OneNode.Result result =
        node("data").run("restore " + dir + " --data " + dir.resolve("data") + " " + options);
    assertThat(result.exit()).isEqualTo(2);
    assertThat(result.err()).contains(message).doesNotContain("hunter2");
  }
}
