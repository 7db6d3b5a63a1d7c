package dev.tidemark.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendLimits;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.append.Condition;
import dev.tidemark.log.append.Merge;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.log.event.StreamMetadata;
import dev.tidemark.log.read.Cursor;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.read.Scan;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/**
 * Random histories of queries, limits, deletions, erasures, compaction and clock changes, against
 * {@link NaiveRemoval}.
 */
class RemovalModelTest {
  private static final List<String> STREAMS = List.of("a-1", "a-2", "a-22", "b-1", "c");
  private static final List<String> PREFIXES = List.of("a-", "a-2", "b", "c");
  private static final List<String> TYPES = List.of("Added", "Moved", "Taken", "$keyDeleted");
  private static final List<String> TAGS = List.of("x", "y", "z", "key:1", "key:2", "key:3");

  @Property(tries = 40, seed = "61", shrinking = ShrinkingMode.OFF)
  void hidesAndRefusesAsTheModelDoesWhateverHasBeenReclaimed(@ForAll long seed) throws IOException {
    try (var world = new World(new Random(seed))) {
      for (int step = 0; step < 300; step++) {
        world.step();
      }
    }
  }

  private static final class World implements AutoCloseable {
    private final Path dir = Files.createTempDirectory("tidemark-removal");
    private final NaiveRemoval model = new NaiveRemoval();
    private final List<Merge.Entry> merged = new ArrayList<>();

    /** What Raft would replay after the last seal. Each checks its answer again. */
    private final List<Runnable> unsealed = new ArrayList<>();

    private final Random random;
    private final Tuning tuning;
    private EventLog log;
    private List<Segment> sealed = List.of();
    private long time = 100_000_000;
    private long ids;

    World(Random random) throws IOException {
      this.random = random;
      tuning = random.nextBoolean() ? Fixtures.TINY : new Tuning(5_000, 20, 2, 1 << 20, 20, 20_000);
      log = EventLog.open(dir, sealed, tuning);
    }

    void step() throws IOException {
      int choice = random.nextInt(100);
      time += random.nextInt(400_000);
      if (choice % 9 == 0) {
        log.dropCaches();
      }
      if (choice < 3) {
        changeClock();
      } else if (choice < 6) {
        erase();
      } else if (choice < 50) {
        append(ordinary());
      } else if (choice < 62) {
        append(order());
      } else if (choice < 67) {
        merge();
      } else if (choice < 92) {
        read();
      } else if (choice < 95) {
        sealed = log.seal();
        log.sync(sealed);
        unsealed.clear();
      } else if (choice < 98) {
        reclaim();
      } else {
        restart();
      }
    }

    private void append(Append append) {
      AppendLimits.checkSystem(append);
      long at = time;
      AppendResult refusal = model.append(append, at);
      long head = model.events.size();
      apply(
          () -> {
            AppendResult result = log.append(append, at);
            assertThat(result instanceof AppendResult.Written ? null : result)
                .as("%s", append)
                .isEqualTo(refusal);
            assertThat(log.stagedHead()).isEqualTo(head);
          });
    }

    private void erase() {
      boolean byTag = random.nextBoolean();
      String stream = byTag ? "" : oneOf(STREAMS);
      String tag = byTag ? oneOf(TAGS) : "";
      boolean keepsFacts = random.nextBoolean();
      var order =
          new ErasureOrder(
              stream,
              byTag ? IndexKey.tag(tag).toHex() : "",
              List.of(),
              keepsFacts,
              false,
              "ada",
              0);
      var writes = new ArrayList<>(Append.of(order, Fixtures.id(++ids)).writes());
      if (!byTag && !keepsFacts) {
        writes.add(0, system("$$" + stream, "$erased", "{}"));
      }
      var append = new Append(writes);
      AppendLimits.checkSystem(append);
      long at = time;
      long before = log.stagedHead();
      Set<String> affected =
          byTag
              ? model.events.stream()
                  .filter(event -> event.body().tags().contains(tag))
                  .map(Event::stream)
                  .collect(Collectors.toSet())
              : Set.of(stream);
      AppendResult result = log.append(append, at);
      if (affected.isEmpty()) {
        assertThat(result).isEqualTo(new AppendResult.NothingToErase());
        return;
      }
      unsealed.add(() -> assertThat(log.append(append, at)).isEqualTo(result));
      log.publish();
      List<Event> written =
          LongStream.rangeClosed(before + 1, log.head()).mapToObj(log.erased()::storedAt).toList();
      assertThat(
              written.stream()
                  .filter(event -> event.body().type().equals("$erasure"))
                  .map(Event::stream))
          .containsExactlyInAnyOrderElementsOf(
              affected.stream().map(name -> "$erasures-" + name).toList());
      assertThat(((AppendResult.Written) log.append(append, at)).first()).isEqualTo(before + 1);
      model.erase(stream, tag, keepsFacts, written);
    }

    private void changeClock() {
      long from = Math.min(time, model.pausedAt);
      ClockChange.Kind kind = ClockChange.Kind.CONFIRMED;
      if (random.nextBoolean()) {
        kind = ClockChange.Kind.RESET;
        time = Math.max(50_000_000, time - random.nextInt(30_000_000));
      } else if (model.pausedAt == Long.MAX_VALUE) {
        kind = ClockChange.Kind.LEAPT;
        time += random.nextInt(30_000_000);
      }
      var change = new ClockChange(kind, model.events.size() + 1L, from, time);
      model.changeClock(change);
      apply(() -> log.changeClock(change.kind(), from, change.toMicros()));
    }

    private void merge() {
      String stream = oneOf(STREAMS);
      merged.add(
          new Merge.Entry(stream, model.stream(stream).size() + random.nextInt(5) - 2L, event()));
      var merge =
          new Merge(
              List.of(oneOf(merged), merged.get(merged.size() - 1)),
              List.of(Merge.Origin.values()).get(random.nextInt(3)));
      ByteBuffer bytes = ByteBuffer.allocate(merge.encodedBytes());
      merge.encode(bytes);
      assertThat(Merge.decode(bytes.flip())).isEqualTo(merge);
      long at = time;
      merge.entries().forEach(entry -> model.merge(entry, at));
      apply(() -> log.merge(merge, at));
    }

    private void apply(Runnable entry) {
      unsealed.add(entry);
      entry.run();
    }

    private Append ordinary() {
      var events = Stream.generate(this::event).limit(1 + random.nextInt(3)).toList();
      String stream = oneOf(STREAMS);
      long after =
          random.nextInt(4) == 0 ? 0 : Math.max(0, model.events.size() - random.nextInt(12));
      var append =
          new Append(
              List.of(new StreamWrite(stream, expectation(stream), events)),
              random.nextInt(3) == 0 ? new Condition(query(), after) : null);
      ByteBuffer bytes = ByteBuffer.allocate(append.encodedBytes());
      append.encode(bytes);
      return Append.decode(bytes.flip());
    }

    private Append order() {
      String stream = oneOf(STREAMS);
      var check = new StreamWrite(stream, expectation(stream), List.of());
      return switch (random.nextInt(16)) {
        case 0 ->
            Fixtures.append(
                system(stream, "$streamDeleted", "{}"), system("$$" + stream, "$tombstone", "{}"));
        case 1, 2 ->
            Fixtures.append(
                check, system("$$" + stream, "$metadata", "{\"$tb\":" + Long.MAX_VALUE + "}"));
        case 3 -> Fixtures.append(system("$$" + stream, "$erased", "{}"));
        case 4, 5, 6 ->
            Fixtures.append(system("$compaction", "$compactionStarted", oneOf(PREFIXES)));
        case 7, 8 -> Fixtures.append(system("$compaction", "$compactionStopped", oneOf(PREFIXES)));
        default -> {
          var limits =
              new StreamMetadata(
                  sometimes(8),
                  sometimes(20),
                  sometimes(model.stream(stream).size() + 4),
                  "{\"mine\":1}");
          yield Fixtures.append(
              system("$$" + stream, "$metadata", new String(limits.toJson(), UTF_8)));
        }
      };
    }

    private long sometimes(int bound) {
      return random.nextInt(3) == 0 ? random.nextInt(bound) : 0;
    }

    private void read() {
      log.publish();
      model.settle(time);
      long head = log.head();
      boolean backwards = random.nextBoolean();
      var filter =
          new Filter(
              some(STREAMS, 2),
              some(PREFIXES, 2),
              some(TYPES, 2),
              random.nextBoolean() ? List.of() : query());
      var view = new View(View.Purpose.READ, head, time, head);
      long from = random.nextBoolean() ? (backwards ? head : 0) : random.nextLong(head + 2);
      assertRead(
          log.readAll(from, backwards, filter, view),
          filter,
          backwards,
          event -> backwards ? event.position() <= from : event.position() >= from);

      String stream = (random.nextInt(5) == 0 ? "$$" : "") + oneOf(STREAMS);
      long revision = random.nextInt(model.stream(stream).size() + 2);
      assertRead(
          log.readStream(stream, revision, backwards, Filter.ALL, view),
          Filter.ALL,
          backwards,
          event ->
              event.stream().equals(stream)
                  && (!stream.startsWith("$$")
                      || event.revision() == model.stream(stream).size() - 1)
                  && (backwards ? event.revision() <= revision : event.revision() >= revision));

      readDerived(view);

      var followed = new ArrayList<Event>();
      try (Cursor cursor =
          log.follow(filter, 0, now -> new View(View.Purpose.FOLLOW, now, time, now), () -> {})) {
        for (boolean atEnd = false; !atEnd; ) {
          Page page = cursor.next(7, Fixtures.ANY_SIZE);
          followed.addAll(page.events());
          atEnd = page.atEnd();
        }
      }
      assertThat(followed)
          .isEqualTo(
              model.followed().stream()
                  .map(model::shown)
                  .filter(event -> selects(filter, event))
                  .toList());
    }

    /** Removed events keep their revisions in a derived stream too. */
    private void readDerived(View view) {
      Map<String, Predicate<Event>> kinds =
          Map.of(
              "$ce-a",
              event -> event.stream().startsWith("a-"),
              "$ce-a-2",
              event -> false,
              "$et-Added",
              event -> event.body().type().equals("Added"),
              "$streams",
              event -> event.revision() == 0 && !event.stream().startsWith("$"));
      String name = oneOf(kinds.keySet().stream().sorted().toList());
      List<Event> all =
          model.events.stream()
              .filter(kinds.get(name))
              .filter(event -> !event.body().type().isEmpty())
              .toList();
      StreamSource source = log.source(name);
      int from = random.nextInt(all.size() + 2);
      Scan scan =
          log.readAll(
              source.positionThrough(from - 1, log.head()) + 1,
              false,
              StreamSource.filterOf(name),
              view);
      assertThat(source.revisionAt(log.head())).isEqualTo(all.size() - 1);
      assertThat(
              Fixtures.drain(scan, 5, Fixtures.ANY_SIZE).stream()
                  .map(event -> all.get((int) source.show(event).revision())))
          .isEqualTo(all.stream().skip(from).filter(Set.copyOf(model.read())::contains).toList());
    }

    private void assertRead(Scan scan, Filter filter, boolean backwards, Predicate<Event> inRange) {
      var expected =
          new ArrayList<>(
              model.read().stream()
                  .map(model::shown)
                  .filter(inRange)
                  .filter(event -> selects(filter, event))
                  .toList());
      if (backwards) {
        Collections.reverse(expected);
      }
      assertThat(Fixtures.drain(scan, 1 + random.nextInt(9), Fixtures.ANY_SIZE))
          .as("%s", filter)
          .isEqualTo(expected);
    }

    private static boolean selects(Filter filter, Event event) {
      return NaiveLog.selects(filter, event) && NaiveRemoval.matches(filter.query(), event);
    }

    /** Exactly the hidden payloads go, and each segment keeps its checksum. */
    private void reclaim() throws IOException {
      log.publish();
      model.settle(time);
      for (Segment segment : sealed) {
        log.reclaimer()
            .rewrite(
                segment, View.folding(log.head(), time), (event, superseded) -> true, bytes -> {});
        log.verify(segment);
        String stored =
            new String(
                log.export(segment, segment.firstPosition(), Integer.MAX_VALUE).records(), UTF_8);
        Set<Event> kept = model.followed().stream().map(model::shown).collect(Collectors.toSet());
        for (Event event :
            model.events.subList((int) segment.firstPosition() - 1, (int) segment.lastPosition())) {
          if (TYPES.contains(event.body().type())) {
            assertThat(stored.contains(new String(event.body().data(), UTF_8)))
                .as("%s", event)
                .isEqualTo(kept.contains(event));
          }
        }
      }
    }

    private void restart() throws IOException {
      log.close();
      if (random.nextBoolean()) {
        Disk.deleteTree(dir.resolve("index"));
      }
      log = EventLog.open(dir, sealed, tuning);
      if (random.nextBoolean()) {
        log.dropIndexBeyondHead();
      }
      unsealed.forEach(Runnable::run);
    }

    private Expectation expectation(String stream) {
      return switch (random.nextInt(10)) {
        case 0 -> Expectation.NONE;
        case 1 -> Expectation.EXISTS;
        case 2 ->
            Expectation.revision(Math.max(0, model.stream(stream).size() - random.nextInt(3)));
        default -> Expectation.ANY;
      };
    }

    private List<QueryItem> query() {
      return Stream.generate(() -> new QueryItem(some(TYPES, 3), some(TAGS, 3)))
          .filter(item -> item.types().size() + item.tags().size() > 0)
          .limit(random.nextInt(20) == 0 ? 0 : 1 + random.nextInt(2))
          .toList();
    }

    private NewEvent event() {
      byte[] data = ("\"payload " + ++ids + '"').getBytes(UTF_8);
      return new NewEvent(
          Fixtures.id(ids),
          oneOf(TYPES),
          data,
          new byte[0],
          some(TAGS, 4),
          NewEvent.JSON,
          NewEvent.NO_TIME);
    }

    private StreamWrite system(String stream, String type, String data) {
      var event =
          new NewEvent(
              Fixtures.id(++ids),
              type,
              data.getBytes(UTF_8),
              new byte[0],
              List.of(),
              "text/plain",
              NewEvent.NO_TIME);
      return new StreamWrite(stream, Expectation.ANY, List.of(event));
    }

    private <T> T oneOf(List<T> choices) {
      return choices.get(random.nextInt(choices.size()));
    }

    private List<String> some(List<String> choices, int bound) {
      return Stream.generate(() -> oneOf(choices)).limit(random.nextInt(bound)).toList();
    }

    @Override
    public void close() throws IOException {
      log.close();
      Disk.deleteTree(dir);
    }
  }
}
