package dev.tidemark.log.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.append.Schedule;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.index.ScheduleIndex.Due;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.record.IndexedFields;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The queue of schedules, and correlation ids, when the index is opened again or goes back. */
class ScheduleIndexTest {
  private static final String STREAM = SideStreams.SCHEDULES_PREFIX + "s";

  @TempDir Path dir;

  @Test
  void theQueueHoldsWhatIsPendingInOrderOfTime() {
    try (Index index = open()) {
      put(index, "a", 30);
      put(index, "b", -20);
      assertThat(index.schedules().dueBy(0, 10)).containsExactly(new Due(-20, 2));
      end(index, "b");
      assertThat(index.schedules().dueBy(29, 10)).isEmpty();

      put(index, "a", 10);

      assertThat(index.schedules().dueBy(29, 10)).containsExactly(new Due(10, 4));
      assertThat(queue(index)).containsExactly(new Due(10, 4));
      assertThat(index.schedules().isPending(1, 3)).isTrue();
      assertThat(index.schedules().isPending(1, 4)).isFalse();
    }
  }

  @Test
  void whatWasEndedByLostEventsIsDueAgain() {
    try (Index index = open()) {
      put(index, "a", 10);
      put(index, "a", 50);
      end(index, "a");
      put(index, "b", 60);
      assertThat(index.schedules().dueBy(20, 10)).isEmpty();

      index.dropAfter(1);

      assertThat(index.schedules().dueBy(99, 10)).containsExactly(new Due(10, 1));
    }
  }

  @Test
  void aCrashThatKeptEventsOutOfTheStoreTakesTheirChangesBack() {
    try (Index index = open()) {
      put(index, "a", 10);
      index.schedules().add(fields(2, STREAM, Schedule.toEnd("a", new UUID(0, 2), "cancelled")));
      assertThat(queue(index)).isEmpty();
    }
    try (Index index = open()) {
      assertThat(queue(index)).containsExactly(new Due(10, 1));
    }
  }

  @Test
  void whatAnEarlierReleaseIndexedIsSearchedForCorrelationIds() {
    try (Index index = open()) {
      add(index, "s", event(1, "{}"));
      add(index, "s", event(2, "{}"));
    }
    try (var store = new IndexStore(dir, reader -> {})) {
      store.write(
          batch ->
              batch.put(new byte[] {'x'}, ByteBuffer.allocate(9).put((byte) 2).putLong(2).array()));
    }
    open().close();
    try (Index index = open()) {
      add(index, "s", event(3, "{}"));
      add(index, "s", event(4, "{\"$correlationId\":\"r\"}"));
      add(index, "s", event(5, "{\"$correlationId\":\"other\"}"));

      Candidates forwards = new Candidates.Finder(index, 1, 5).filter(Filter.ALL.correlatedBy("r"));
      Candidates backwards =
          new Candidates.Finder(index, -1, 5).filter(Filter.ALL.correlatedBy("r"));

      assertThat(LongStream.rangeClosed(1, 5).map(forwards::skip))
          .containsExactly(1L, 2L, 4L, 4L, Candidates.END);
      assertThat(LongStream.rangeClosed(-5, -1).map(backwards::skip))
          .containsExactly(-4L, -4L, -2L, -2L, -1L);
    }
  }

  @Test
  void theRevisionsOfACorrelationIdAreCountedOverStoredAndRecentEvents() {
    for (int opening = 0; opening < 2; opening++) {
      try (Index index = open()) {
        for (int i = 0; i < 1500; i++) {
          add(
              index,
              "s",
              event(index.through() + 1, i % 2 == 0 ? "" : "{\"$correlationId\":\"r\"}"));
        }
        var source = new StreamSource(index, "$bc-r");
        long head = index.through();

        for (long position : new long[] {head, 1, 1025, 1024, head - 1, 2, 0}) {
          assertThat(source.revisionAt(position)).isEqualTo(position / 2 - 1);
        }
        assertThat(source.positionThrough(700, head)).isEqualTo(1402);
      }
    }
  }

  private Index open() {
    return new Index(dir, 1 << 20, Runnable::run);
  }

  private static List<Due> queue(Index index) {
    return index.schedules().queuedFrom(Due.FIRST, 10);
  }

  private static void put(Index index, String name, long micros) {
    add(index, STREAM, new Schedule(name, "s", event(index.through() + 1, ""), micros, 0).toPut());
  }

  private static void end(Index index, String name) {
    add(index, STREAM, Schedule.toEnd(name, new UUID(0, index.through() + 1), "cancelled"));
  }

  private static NewEvent event(long id, String metadata) {
    return new NewEvent(
        new UUID(0, id),
        "T",
        new byte[] {'1'},
        metadata.getBytes(UTF_8),
        List.of(),
        NewEvent.JSON,
        NewEvent.NO_TIME);
  }

  private static void add(Index index, String stream, NewEvent body) {
    long position = index.through() + 1;
    index.add(
        body.id(),
        new AppendPlacement(position, position - 1, -2, 0, 1),
        fields(position, stream, body),
        index.headAt(stream, position - 1));
  }

  private static IndexedFields fields(long position, String stream, NewEvent body) {
    return IndexedFields.of(new Event(position, stream, position - 1, 0, body));
  }
}
