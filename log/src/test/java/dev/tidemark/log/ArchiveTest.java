package dev.tidemark.log;

import static dev.tidemark.log.Fixtures.commit;
import static dev.tidemark.log.Fixtures.everything;
import static dev.tidemark.log.Fixtures.to;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.archive.ArchiveAccess;
import dev.tidemark.log.archive.ArchiveWriter;
import dev.tidemark.log.archive.ArchivedCopy;
import dev.tidemark.log.archive.DirectoryStore;
import dev.tidemark.log.archive.ErasureStamp;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A log with one segment in a directory's archive. */
class ArchiveTest {
  @TempDir Path dir;
  private DirectoryStore store;

  @BeforeEach
  void makeStore() throws IOException {
    store = new DirectoryStore(Files.createDirectory(dir.resolve("archive")));
  }

  private EventLog open(String name, List<Segment> sealed) {
    return EventLog.open(
        dir.resolve(name),
        sealed,
        Fixtures.TINY,
        ArchiveAccess.direct(store),
        Runnable::run,
        (log, damage) -> {
          throw damage;
        });
  }

  private static Segment archive(EventLog log) throws IOException {
    Segment segment = log.seal().get(0);
    log.sync(List.of(segment));
    log.archive().belongsTo("log");
    ArchiveWriter writer = log.archiveWriter();
    writer.checkStore();
    assertThat(writer.upload(segment, writer.look(segment), ErasureStamp.NONE, () -> true))
        .isTrue();
    assertThat(writer.checkAndDrop(segment)).isTrue();
    return segment;
  }

  @Test
  void noChangedByteAndNoCutIsServed() throws IOException {
    try (EventLog log = open("log", List.of())) {
      commit(log, to("stream", 1, 2, 3));
      List<Event> events = everything(log);
      Segment segment = archive(log);
      Path object = dir.resolve("archive/log/%012d-%016x".formatted(1, segment.checksum()));
      byte[] sound = Files.readAllBytes(object);
      for (int at = 0; at < sound.length; at++) {
        byte[] changed = sound.clone();
        changed[at] ^= 0x10;
        for (byte[] damaged : List.of(changed, Arrays.copyOf(sound, at))) {
          Files.write(object, damaged);
          assertThatThrownBy(() -> everything(log)).isInstanceOf(DamagedRecordException.class);
          assertThat(log.archiveWriter().check(segment)).isFalse();
        }
      }
      Files.write(object, sound);
      assertThat(everything(log)).isEqualTo(events);
    }
  }

  @Test
  void aReaderGoesOnWhenAnotherNodeRewritesTheObject() throws IOException {
    try (EventLog log = open("log", List.of());
        EventLog other = open("other", List.of())) {
      for (int id = 1; id <= 40; id++) {
        Append append = to("stream", Fixtures.event(id, new byte[100_000], new byte[0], "a/b"));
        commit(log, append);
        commit(other, append);
      }
      Segment segment = archive(log);
      assertThat(log.eventAt(20).position()).isEqualTo(20);

      other.archive().belongsTo("log");
      ArchiveWriter writer = other.archiveWriter();
      Predicate<StoredRecord> removeFirst =
          record -> {
            if (record.placement().position() == 1) {
              record.removePayload(1);
            }
            return true;
          };
      ArchivedCopy before = writer.look(segment);
      assertThat(
              writer.rewrite(segment, before, new ErasureStamp(7, 7), removeFirst, freed -> true))
          .isTrue();
      assertThat(log.eventAt(35).body().data()).hasSize(100_000);
      assertThat(log.archive().problems()).isEmpty();
      assertThat(writer.rewrite(segment, before, ErasureStamp.NONE, record -> false, freed -> true))
          .isFalse();
      assertThat(writer.look(segment).removed()).isEqualTo(1);
    }
  }

  /**
   * The slow writer reads its content from a pipe, and so stands still after it has compared the
   * version.
   */
  @Test
  @EnabledOnOs(OS.LINUX)
  void aWriterThatIsPausedBeforeItsRenameLoses() throws Exception {
    Path pipe = dir.resolve("pipe");
    assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor()).isZero();
    var slow = new FutureTask<>(() -> store.write("log/key", pipe, null));
    new Thread(slow).start();
    try (OutputStream content = Files.newOutputStream(pipe)) {
      assertThat(store.write("log/key", Files.writeString(dir.resolve("clean"), "clean"), null))
          .isTrue();
      content.write(new byte[] {1});
    }
    assertThat(slow.get()).isFalse();
    assertThat(dir.resolve("archive/log/key")).hasContent("clean");
    assertThat(dir.resolve("archive/log/partial")).isEmptyDirectory();
  }

  @Test
  void aStampFromALostHistoryCoversNoLaterErasure() {
    assertThat(new ErasureStamp(1000, 50).covers(new ErasureStamp(900, 40))).isTrue();
    assertThat(new ErasureStamp(1000, 50).covers(new ErasureStamp(900, 60))).isFalse();
  }
}
