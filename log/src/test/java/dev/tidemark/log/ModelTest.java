package dev.tidemark.log;

import static dev.tidemark.log.Fixtures.ANY_SIZE;
import static dev.tidemark.log.Fixtures.drain;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendLimits;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.read.Cursor;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.read.Scan;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Random histories, in which the log must answer exactly as {@link NaiveLog} does. */
class ModelTest {
  @Property(tries = 16, seed = "41", shrinking = ShrinkingMode.OFF)
  void behavesLikeAListThroughSealsRestartsAndSnapshots(@ForAll long seed) throws IOException {
    try (var world = new World(new Random(seed))) {
      for (int step = 0; step < 250; step++) {
        world.step();
      }
    }
  }

  @Property(tries = 300, seed = "42")
  void decodesWhatItEncodes(@ForAll long seed) {
    Append append = new RandomInput(new Random(seed)).append();
    ByteBuffer buffer = ByteBuffer.allocateDirect(append.encodedBytes());

    append.encode(buffer);

    assertThat(buffer.hasRemaining()).isFalse();
    assertThat(Append.decode(buffer.flip().asReadOnlyBuffer())).isEqualTo(append);
    assertThat(buffer.limit()).isEqualTo(append.encodedBytes());
  }

  /** What Raft would hold: an append with its answer, or a seal with the segments it gives. */
  private record Entry(Append append, AppendResult result, List<Segment> sealed) {}

  /** A leader that applies every entry at once, and a follower, under test, that may lag. */
  private static final class World implements AutoCloseable {
    private final Path dir = Files.createTempDirectory("tidemark-log");
    private final NaiveLog model = new NaiveLog();
    private final List<Entry> entries = new ArrayList<>();
    private final List<Append> appends = new ArrayList<>();
    private final List<Subscriber> subscribers = new ArrayList<>();
    private final EventLog leader = EventLog.open(dir.resolve("leader"), List.of());
    private final Random random;
    private final RandomInput input;
    private final Tuning tuning;
    private EventLog log;
    private int applied;
    private int snapshot = -1;

    World(Random random) throws IOException {
      this.random = random;
      this.input = new RandomInput(random);
      this.tuning =
          random.nextBoolean() ? Fixtures.TINY : new Tuning(5_000, 3, 2, 1 << 20, 20, 20_000);
      this.log = EventLog.open(dir.resolve("follower"), List.of(), tuning);
    }

    void step() throws IOException {
      int choice = random.nextInt(100);
      if (choice % 9 == 0) {
        log.dropCaches();
      }
      if (choice < 35) {
        propose();
      } else if (choice < 38) {
        entries.add(new Entry(null, null, leader.seal()));
      } else if (choice < 53) {
        apply(random.nextInt(8));
      } else if (choice < 63) {
        log.publish();
        assertThat(log.head()).isEqualTo(log.stagedHead());
      } else if (choice < 73) {
        readAll();
      } else if (choice < 81) {
        readStream();
      } else if (choice < 85) {
        subscribers.add(new Subscriber(input.filter(), random.nextLong(log.head() + 5)));
      } else if (choice < 95) {
        subscribers.forEach(Subscriber::poll);
      } else if (choice < 97) {
        restart();
      } else {
        installSnapshot();
      }
    }

    private void propose() {
      boolean again = !appends.isEmpty() && random.nextInt(3) == 0;
      Append append = again ? input.variationOf(input.oneOf(appends)) : input.append();
      AppendLimits.check(append);
      AppendResult expected = model.append(append, entries.size());
      assertThat(leader.append(append, entries.size())).isEqualTo(expected);
      appends.add(append);
      entries.add(new Entry(append, expected, null));
    }

    private void apply(int count) {
      for (int end = Math.min(entries.size(), applied + count); applied < end; applied++) {
        Entry entry = entries.get(applied);
        if (entry.append() == null) {
          assertThat(log.seal()).isEqualTo(entry.sealed());
          if (random.nextBoolean()) {
            log.sync(entry.sealed());
            snapshot = applied;
          }
          continue;
        }
        AppendResult.Written repeat =
            entry.result() instanceof AppendResult.Written w && w.replayed() ? w : null;
        assertThat(log.findStagedRepeat(entry.append())).isEqualTo(repeat);
        assertThat(log.findRepeat(entry.append()))
            .isEqualTo(repeat != null && repeat.last() <= log.head() ? repeat : null);
        assertThat(log.append(entry.append(), applied)).isEqualTo(entry.result());
      }
    }

    /** Closing flushes the index, so it comes back ahead of the snapshot unless it is lost. */
    private void restart() throws IOException {
      apply(entries.size());
      assertThat(log.dropIndexBeyondHead()).isFalse();
      for (int crashes = 1 + random.nextInt(2); crashes > 0; crashes--) {
        log.close();
        if (random.nextInt(4) == 0) {
          Disk.deleteTree(dir.resolve("follower/index"));
        }
        List<Segment> sealed = snapshot < 0 ? List.of() : entries.get(snapshot).sealed();
        log = EventLog.open(dir.resolve("follower"), sealed, tuning);
        applied = snapshot + 1;
        apply(random.nextInt(6));
        log.publish();
      }
      subscribers.forEach(Subscriber::connect);
    }

    private void installSnapshot() {
      List<Segment> sealed = leader.seal();
      entries.add(new Entry(null, null, sealed));
      for (Segment segment : sealed) {
        if (!log.has(segment) || random.nextInt(10) == 0) {
          Fixtures.copy(segment, leader, log);
        }
      }
      if (random.nextInt(3) > 0) {
        log.adopt(sealed, 0);
        log.sync(sealed);
        applied = entries.size();
        snapshot = applied - 1;
        assertThat(log.head()).isEqualTo(model.events.size());
      }
    }

    private void readAll() {
      long from = random.nextLong(log.head() + 3);
      boolean backwards = random.nextBoolean();
      Filter filter = input.filter();
      assertScan(
          log.readAll(from, backwards, filter),
          published(filter).filter(e -> backwards ? e.position() <= from : e.position() >= from),
          backwards);
    }

    private void readStream() {
      String stream = input.oneOf(RandomInput.STREAMS);
      long from = random.nextInt(model.stream(stream).size() + 3);
      boolean backwards = random.nextBoolean();
      Filter filter = random.nextBoolean() ? Filter.ALL : input.filter();
      assertScan(
          log.readStream(stream, from, backwards, filter),
          published(filter)
              .filter(e -> e.stream().equals(stream))
              .filter(e -> backwards ? e.revision() <= from : e.revision() >= from),
          backwards);
    }

    private void assertScan(Scan scan, Stream<Event> selected, boolean backwards) {
      var expected = new ArrayList<>(selected.toList());
      if (backwards) {
        Collections.reverse(expected);
      }
      assertThat(drain(scan, 1 + random.nextInt(9), random.nextInt(3_000))).isEqualTo(expected);
      assertThat(scan.next(1, ANY_SIZE).events()).isEmpty();
    }

    private Stream<Event> published(Filter filter) {
      return model.events.stream().limit(log.head()).filter(e -> NaiveLog.selects(filter, e));
    }

    @Override
    public void close() throws IOException {
      log.close();
      leader.close();
      Disk.deleteTree(dir);
    }

    private final class Subscriber {
      private final Filter filter;
      private Cursor cursor;
      private long through;
      private boolean asleep;

      Subscriber(Filter filter, long after) {
        this.filter = filter;
        this.through = after;
        connect();
      }

      void connect() {
        asleep = false;
        cursor = log.follow(filter, through, () -> asleep = false);
      }

      void poll() {
        List<Event> pending = published(filter).filter(e -> e.position() > through).toList();
        if (asleep) {
          assertThat(pending).as("events that did not wake the cursor").isEmpty();
        }
        int maxEvents = 1 + random.nextInt(9);
        int maxBytes = random.nextInt(3_000);
        Page page = cursor.next(maxEvents, maxBytes);
        assertThat(page.events())
            .hasSizeLessThanOrEqualTo(maxEvents)
            .isEqualTo(pending.stream().filter(e -> e.position() <= page.through()).toList());
        if (page.events().size() > 1) {
          assertThat(page.events().stream().mapToInt(Event::sizeBytes).sum())
              .isLessThanOrEqualTo(maxBytes);
        }
        assertThat(page.through()).isBetween(through, Math.max(through, log.head()));
        assertThat(page.atEnd()).isEqualTo(page.through() >= log.head());
        through = page.through();
        asleep = page.atEnd();
      }
    }
  }
}
