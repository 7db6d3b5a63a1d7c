package dev.tidemark.log.index;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.record.IndexedFields;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.TreeSet;
import java.util.UUID;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The index must answer as a list of events does, wherever each event's entries are. */
class IndexTest {
  private static final List<String> STREAMS = List.of("a-1", "a-2", "b");

  private record Added(String stream, UUID id, AppendPlacement at) {}

  private final List<Added> added = new ArrayList<>();
  private final Queue<Runnable> background = new ArrayDeque<>();

  @Test
  void namesAreMergedFromMemoryAndStore(@TempDir Path dir) {
    var random = new Random(3);
    var written = new TreeSet<String>();
    try (var index = new Index(dir.resolve("index"), 4000, background::add)) {
      for (int step = 0; step < 400; step++) {
        String stream = Integer.toString(random.nextInt(300));
        add(index, stream, new UUID(step, step));
        written.add(stream);
        if (step % 30 == 0 && !background.isEmpty()) {
          background.remove().run();
        }
        List<String> prefixes = step % 3 == 0 ? List.of("") : List.of("27", "1", "12", "5");
        String from = Integer.toString(random.nextInt(300));
        assertThat(index.streamNames(prefixes, from, 20))
            .isEqualTo(
                written.tailSet(from).stream()
                    .filter(name -> prefixes.stream().anyMatch(name::startsWith))
                    .limit(20)
                    .toList());
      }
    }
  }

  @Property(tries = 12, seed = "7", shrinking = ShrinkingMode.OFF)
  void answersAlikeFromMemoryAndStoreThroughDropsAndRestarts(@ForAll long seed) throws IOException {
    var random = new Random(seed);
    int partBytes = 1000 << random.nextInt(8);
    Path dir = Files.createTempDirectory("tidemark-index");
    added.clear();
    var index = new Index(dir.resolve("index"), partBytes, background::add);
    try {
      for (int step = 0; step < 1500; step++) {
        int choice = random.nextInt(300);
        if (choice < 220 || added.isEmpty()) {
          // Most ids rise. Some are late, and some are not of version 7.
          long high = ((long) step - (random.nextInt(8) == 0 ? random.nextInt(400) : 0)) << 16;
          add(
              index,
              STREAMS.get(random.nextInt(3)),
              new UUID(high | (random.nextInt(6) == 0 ? 0x4000 : 0x7000), step));
        } else if (choice < 230 && !background.isEmpty()) {
          background.remove().run();
        } else if (choice == 230) {
          int kept = Math.max(0, added.size() - random.nextInt(150));
          index.dropAfter(kept);
          List<Added> dropped = added.subList(kept, added.size());
          for (Added gone : dropped) {
            assertThat(
                    index.find(new AppendPlacement.Key(gone.stream(), gone.id()), Long.MAX_VALUE))
                .isNull();
          }
          dropped.clear();
        } else if (choice == 231) {
          index.close();
          index = new Index(dir.resolve("index"), partBytes, background::add);
        } else {
          check(index, added.get(random.nextInt(added.size())));
        }
      }
    } finally {
      index.close();
      Disk.deleteTree(dir);
    }
  }

  @Test
  void opensVersion2AndGoesOnInItsStreams(@TempDir Path dir) {
    var id = new UUID(0x97000, 1);
    var at = new AppendPlacement(1, 0, Expectation.ANY.code(), 0, 1);
    try (var store = new IndexStore(dir.resolve("index"), reader -> {})) {
      store.write(
          batch -> {
            batch.put(new byte[] {'x'}, ByteBuffer.allocate(9).put((byte) 2).putLong(1).array());
            batch.put(
                IndexStore.key((byte) 'h', "b", 0).array(), longs(32, 1, 0, 0x97000, 0).array());
            batch.put(
                IndexStore.key((byte) 's', "b", 9).put((byte) 'r').putLong(0).array(),
                longs(8, 1).array());
            batch.put(
                IndexStore.key((byte) 's', "b", 17)
                    .put((byte) 'i')
                    .putLong(0x97000)
                    .putLong(1)
                    .array(),
                longs(28, 1, 0, at.expectation()).putInt(1).array());
          });
    }
    added.add(new Added("b", id, at));

    try (var index = new Index(dir.resolve("index"), 1, Runnable::run)) {
      for (long high : List.of(0x17000L, 0xa7000L, 0xb7000L, 0xc7000L)) {
        add(index, "b", new UUID(high, 2));
      }

      assertThat(index.positions("b", 0, 5)).containsExactly(1, 2, 3, 4, 5);
      assertThat(index.revisionAt("b", 1)).isZero();
      for (Added event : added) {
        assertThat(index.find(new AppendPlacement.Key("b", event.id()), 5)).isEqualTo(event.at());
      }
    }
  }

  @Test
  void forgetsARemovalWhoseEventACrashKeptOutOfTheStore(@TempDir Path dir) {
    var started =
        new NewEvent(
            new UUID(1, 1),
            SystemEvents.COMPACTION_STARTED,
            new byte[0],
            new byte[0],
            List.of(),
            NewEvent.JSON,
            NewEvent.NO_TIME);
    var header = EventHeader.of(new Event(1, SystemEvents.COMPACTION_STREAM, 0, 0, started));
    var fields = new IndexedFields(header, started.type(), List.of(), new byte[] {'a'}, null);
    try (var store = new IndexStore(dir.resolve("index"), reader -> {})) {
      var removals = new RemovalIndex(store, 0);
      store.write(batch -> removals.addTo(batch, fields, stream -> -1));
      assertThat(removals.compactedPrefixes(1)).containsExactly("a");
    }

    try (var index = new Index(dir.resolve("index"), 1, Runnable::run)) {
      assertThat(index.removals().compactedPrefixes(1)).isEmpty();
    }
  }

  private static ByteBuffer longs(int bytes, long... values) {
    ByteBuffer out = ByteBuffer.allocate(bytes);
    Arrays.stream(values).forEach(out::putLong);
    return out;
  }

  private void add(Index index, String stream, UUID id) {
    StreamHead before = index.headAt(stream, added.size());
    long revision = positionsOf(stream).length;
    assertThat(before.revision()).isEqualTo(revision - 1);
    assertThat(index.find(new AppendPlacement.Key(stream, id), Long.MAX_VALUE)).isNull();
    var at =
        new AppendPlacement(added.size() + 1, revision, revision - 1, added.size() % 7, 40_000);
    var body =
        new NewEvent(
            id,
            "Noted",
            new byte[0],
            new byte[0],
            List.of(stream),
            NewEvent.JSON,
            NewEvent.NO_TIME);
    index.add(
        id, at, IndexedFields.of(new Event(at.position(), stream, revision, 0, body)), before);
    added.add(new Added(stream, id, at));
  }

  private void check(Index index, Added event) {
    var key = new AppendPlacement.Key(event.stream(), event.id());
    long position = event.at().position();
    int revision = (int) event.at().revision();
    long[] all = positionsOf(event.stream());
    long[] later = Arrays.copyOfRange(all, revision, all.length);
    assertThat(index.find(key, position)).isEqualTo(event.at());
    assertThat(index.find(key, position - 1)).isNull();
    assertThat(index.revisionAt(event.stream(), position)).isEqualTo(revision);
    assertThat(index.revisionAt(event.stream(), position - 1)).isEqualTo(revision - 1);
    assertThat(index.positions(event.stream(), revision, later.length)).isEqualTo(later);
    assertThat(index.headers().at(position).revision()).isEqualTo(revision);
    assertThat(index.inverted().count(IndexKey.type("Noted"), position)).isEqualTo(position);
    IndexKey tag = IndexKey.tag(event.stream());
    assertThat(index.inverted().positionsFrom(tag, position, 1, 10_000)).isEqualTo(later);
    assertThat(
            Arrays.stream(index.inverted().positionsFrom(tag, position, -1, 10_000))
                .sorted()
                .toArray())
        .isEqualTo(Arrays.copyOf(all, revision + 1));
  }

  private long[] positionsOf(String stream) {
    return added.stream()
        .filter(each -> each.stream().equals(stream))
        .mapToLong(each -> each.at().position())
        .toArray();
  }
}
