package dev.tidemark.log;

import static dev.tidemark.log.Fixtures.ANY_SIZE;
import static dev.tidemark.log.Fixtures.commit;
import static dev.tidemark.log.Fixtures.everything;
import static dev.tidemark.log.Fixtures.to;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.disk.MappedFile;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordReader;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.log.segment.Segments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What the kernel says is mapped and open, in a log that keeps two sealed segments mapped. */
@EnabledOnOs(OS.LINUX)
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MappingsTest {
  private static final int SEGMENTS = 20;
  private static final int FILES_IN_A_SEGMENT = 2;

  private Path dir;
  private EventLog log;
  private List<Segment> sealed;

  @BeforeEach
  void sealSegments(@TempDir Path temporary) throws IOException {
    dir = temporary.toRealPath();
    log = EventLog.open(dir, List.of(), Fixtures.TINY);
    for (int id = 1; id <= SEGMENTS; id++) {
      commit(log, to("stream", id));
      sealed = log.seal();
    }
  }

  @AfterEach
  void close() {
    log.close();
  }

  @Test
  void sealingLeavesNothingMappedOrOpen() throws IOException {
    assertThat(readMappings()).isEmpty();
    awaitNothingHeld();
  }

  @Test
  void anEvictedSegmentIsUnmapped() throws IOException {
    assertThat(everything(log)).hasSize(SEGMENTS);

    assertThat(readMappings())
        .hasSize(Fixtures.TINY.mappedSegments() * FILES_IN_A_SEGMENT)
        .allMatch(line -> line.contains("000019/") || line.contains("000020/"));
  }

  @Test
  void theLimitOfTheProcessHoldsOverAllItsLogs() throws IOException {
    Segment only = sealed.get(0);
    var tuning = new Tuning(0, 2, 1024, 1 << 20, 3, 2_000);
    var logs = new ArrayList<Segments>();
    try {
      for (int i = 0; i < 1030; i++) {
        Path root = Files.createDirectories(dir.resolve("log" + i + "/segments"));
        Files.createSymbolicLink(
            root.resolve("000000000001"), dir.resolve("segments/000000000001"));
        logs.add(
            new Segments(
                root, List.of(only), tuning.blockBytes(), tuning.mappedSegments(), log.archive()));
        new RecordReader(logs.get(i)).read(1);
      }
      assertThat(new RecordReader(logs.get(0)).read(1).placement().position()).isEqualTo(1);
      assertThat(readMappings()).hasSize(1024 * FILES_IN_A_SEGMENT);
    } finally {
      logs.forEach(Segments::close);
    }
  }

  @Test
  void exportingAndVerifyingLeaveNothingMapped() throws IOException {
    for (Segment segment : sealed) {
      log.export(segment, segment.firstPosition(), ANY_SIZE);
      log.verify(segment);
    }
    assertThat(ClosedLog.verify(dir, sealed)).isEmpty();

    assertThat(readMappings()).isEmpty();
  }

  @Test
  void aReplacedSegmentGivesUpItsDeletedFiles() throws IOException {
    Event before = log.eventAt(1);

    Fixtures.copy(sealed.get(0), log, log);

    assertThat(readMappings()).isEmpty();
    awaitNothingHeld();
    assertThat(log.eventAt(1)).isEqualTo(before);
  }

  @Test
  void adoptingASnapshotUnmapsTheOpenSegment() throws IOException {
    try (EventLog behind = EventLog.open(dir.resolve("behind"), List.of(), Fixtures.TINY)) {
      commit(behind, to("stream", 1));
      sealed.forEach(segment -> Fixtures.copy(segment, log, behind));

      behind.adopt(sealed, 0);

      assertThat(readMappings()).noneMatch(line -> line.contains("(deleted)"));
    }
  }

  @Test
  void damagedSegmentsAreNotLeftMapped() throws IOException {
    Files.delete(dir.resolve("segments/000000000001/offsets"));
    Files.write(dir.resolve("segments/000000000002/offsets"), new byte[8]);
    Files.write(dir.resolve("segments/000000000003/" + Fixtures.RECORDS_FILE), new byte[8]);

    for (long position : new long[] {1, 2, 3}) {
      assertThatThrownBy(() -> log.eventAt(position)).isInstanceOf(DamagedRecordException.class);
    }

    assertThat(readMappings()).isEmpty();
  }

  @Test
  void closingUnmapsEverything() throws IOException {
    commit(log, to("stream", SEGMENTS + 1));
    everything(log);

    log.close();

    assertThat(readMappings()).isEmpty();
    awaitNothingHeld();
  }

  @Test
  void aFileStaysMappedUntilItsLastReaderIsDone() throws IOException {
    var mapping = new MappedFile(dir.resolve("segments/000000000001/offsets"));
    assertThat(mapping.acquire()).isTrue();

    mapping.close();
    mapping.close();

    assertThat(mapping.acquire()).isFalse();
    assertThat(readMappings()).hasSize(1);
    assertThat(mapping.bytes().getInt(0)).isEqualTo(1);
    mapping.release();
    assertThat(readMappings()).isEmpty();
  }

  /** A read of an unmapped file would crash this JVM, or meet another file's bytes. */
  @Test
  void readersSurviveEvictionReplacementSealingAndClosing() throws IOException {
    var reads = new AtomicLong();
    List<CompletableFuture<Void>> readers =
        Stream.generate(
                () ->
                    CompletableFuture.runAsync(
                        () -> readUntilClosed(reads), task -> new Thread(task).start()))
            .limit(4)
            .toList();

    byte[] large = new byte[100_000];
    for (int id = SEGMENTS + 1; id <= 200 || reads.get() < 20_000; id++) {
      // Some segments outgrow their first block, so that the open one is mapped again.
      commit(log, to("stream", Fixtures.event(id, large, new byte[0], "a/b")));
      if (id % 20 == 0) {
        sealed = log.seal();
      }
      Segment replaced = sealed.get(id % 4 == 0 ? sealed.size() - 1 : id % SEGMENTS);
      log.importSegment(replaced, from -> log.export(replaced, from, ANY_SIZE));
      readers.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
    }
    log.close();

    readers.forEach(CompletableFuture::join);
    assertThat(readMappings()).isEmpty();
  }

  private void readUntilClosed(AtomicLong reads) {
    try {
      while (true) {
        long head = log.head();
        long position = head - ThreadLocalRandom.current().nextLong(Math.min(head, 50));
        assertThat(log.eventAt(position).body().id()).isEqualTo(Fixtures.id(position));
        reads.incrementAndGet();
      }
    } catch (IllegalStateException e) {
      assertThat(e).hasMessageContaining("closed");
    }
  }

  /** Chronicle maps for writing, and closes its files on a thread of its own. */
  private void awaitNothingHeld() {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () -> {
              assertThat(mappings()).isEmpty();
              assertThat(openFiles()).isEmpty();
            });
  }

  private List<String> readMappings() throws IOException {
    return mappings().stream().filter(line -> line.contains(" r--s ")).toList();
  }

  private List<String> mappings() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(this::namesASegmentFile)
        .toList();
  }

  private List<String> openFiles() throws IOException {
    var files = new ArrayList<String>();
    for (Path descriptor : Disk.list(Path.of("/proc/self/fd"))) {
      try {
        files.add(Files.readSymbolicLink(descriptor).toString());
      } catch (NoSuchFileException closedMeanwhile) {
        // Such as the descriptor that listed them.
      }
    }
    return files.stream().filter(this::namesASegmentFile).toList();
  }

  private boolean namesASegmentFile(String text) {
    return text.contains(dir.toString()) && text.contains("/segments/");
  }
}
