package dev.tidemark.log.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.event.Utf8;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.rocks.RocksBatch;
import dev.tidemark.log.rocks.RocksCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The stored entries of the {@link Index} that find events by stream and revision, or by id. */
final class StoredStreams {
  // Heads sort before streams.
  private static final byte HEAD = 'h';
  private static final byte STREAM = 's';

  // These follow the stream's name, so that a stream's entries lie side by side.
  private static final byte ID = 'i';
  private static final byte REVISIONS = 'r';

  private static final int MAX_RUN = 64;

  private final IndexStore store;

  StoredStreams(IndexStore store) {
    this.store = store;
  }

  static boolean isOwn(byte[] key) {
    return key[0] == HEAD || key[0] == STREAM;
  }

  /** Adds the entries in nearly the order of their keys, in which the store takes them fastest. */
  void addTo(RocksBatch batch, Map<String, MemoryPart.Tail> streams) {
    var sorted = new ArrayList<>(streams.entrySet());
    sorted.sort(Map.Entry.comparingByKey());
    for (Map.Entry<String, MemoryPart.Tail> stream : sorted) {
      StreamRun run = stream.getValue().run;
      batch.put(
          headKey(stream.getKey()),
          headValue(run.position(run.size() - 1), stream.getValue().head));
    }
    sorted.forEach(stream -> addEvents(batch, stream.getKey(), stream.getValue()));
  }

  private static void addEvents(RocksBatch batch, String stream, MemoryPart.Tail tail) {
    StreamRun run = tail.run;
    tail.otherIds.forEach(
        (id, place) -> batch.put(idKey(stream, id), idValue(run.placement(place))));
    for (int from = 0; from < run.size(); from += MAX_RUN) {
      int to = Math.min(run.size(), from + MAX_RUN);
      batch.put(runKey(stream, run.firstRevision() + to - 1), run.encode(from, to));
    }
  }

  /** Visits the names with a prefix in order, from one on, until the visitor returns false. */
  void visitNames(String prefix, String from, Predicate<String> visitor) {
    String first = Utf8.compare(from, prefix) > 0 ? from : prefix;
    if (first.startsWith(prefix)) {
      store.scan(
          headKey(first),
          1 + Utf8.length(prefix),
          (key, value) -> visitor.test(new String(key, 1, key.length - 2, UTF_8)));
    }
  }

  /** As {@link Index#headAt}. */
  StreamHead headAt(String stream, long position) {
    byte[] value = store.get(headKey(stream));
    if (value == null) {
      return StreamHead.NONE;
    }
    ByteBuffer in = ByteBuffer.wrap(value);
    long lastPosition = in.getLong();
    var head =
        new StreamHead(
            in.getLong(),
            in.getLong(),
            in.getLong(),
            in.hasRemaining() ? in.getLong() : StreamHead.NO_ID);
    if (lastPosition <= position) {
      return head;
    }
    Boundary beyond =
        firstRun(stream, head.revision(), run -> run.countThrough(position) < run.size());
    StreamRun run = beyond.run();
    return head.withRevision(
        beyond.revision() - 1 + (run == null ? 0 : run.countThrough(position)));
  }

  /** The head may be any at which the stream has all of the events that are to be searched. */
  @Nullable AppendPlacement find(AppendPlacement.Key key, StreamHead head) {
    UUID id = key.id();
    byte[] value = store.get(idKey(key.stream(), id));
    if (value != null) {
      ByteBuffer in = ByteBuffer.wrap(value);
      return new AppendPlacement(
          in.getLong(), in.getLong(), in.getLong(), in.getChar(), in.getChar());
    } else if (!head.mayHoldAsOrdered(id)) {
      return null;
    }
    StreamRun holder =
        firstRun(
                key.stream(),
                head.revision(),
                run -> run.highestOrdered() >= id.getMostSignificantBits())
            .run();
    return holder == null ? null : holder.find(id);
  }

  /** A run and its first revision, or else no run and the revision after the last one searched. */
  private record Boundary(long revision, @Nullable StreamRun run) {}

  /**
   * Finds the first run that passes a test which all later runs pass too. It is usually near the
   * end, so this walks back in growing steps and then bisects.
   */
  private Boundary firstRun(String stream, long lastRevision, Predicate<StreamRun> test) {
    return store.read(
        reader -> {
          try (RocksCursor runs = reader.iterate()) {
            StreamRun found = null;
            long low = 0;
            for (long high = lastRevision, step = 1;
                low <= high;
                step = Math.min(2 * step, lastRevision + 1)) {
              long revision = Math.max(high - step + 1, (low + high) >>> 1);
              byte[] key = runKey(stream, revision);
              runs.seek(key);
              StreamRun run = runAt(runs, key);
              if (run == null) {
                high = revision - 1; // It has just been dropped.
              } else if (run.firstRevision() > revision) {
                throw lacks(stream, revision);
              } else if (test.test(run)) {
                found = run;
                high = run.firstRevision() - 1;
              } else {
                low = run.lastRevision() + 1;
              }
            }
            return new Boundary(low, found);
          }
        });
  }

  /**
   * Fills the first {@code count} elements with the positions of revisions that must be stored. The
   * first {@code filled} of them are there already.
   */
  void copyPositions(String stream, long firstRevision, int filled, int count, long[] into) {
    byte[] start = runKey(stream, firstRevision + filled);
    store.read(
        reader -> {
          try (RocksCursor runs = reader.iterate()) {
            runs.seek(start);
            for (long next = firstRevision + filled; ; runs.next()) {
              StreamRun run = runAt(runs, start);
              if (run == null || run.firstRevision() > next) {
                throw lacks(stream, next);
              }
              run.copyPositions(firstRevision, into);
              next = run.lastRevision() + 1;
              if (next >= firstRevision + count) {
                return true;
              }
            }
          }
        });
  }

  /** Null unless the cursor is at a run of the stream that the key belongs to. */
  private static @Nullable StreamRun runAt(RocksCursor runs, byte[] ofStream) {
    if (!runs.isValid()) {
      return null;
    }
    byte[] key = runs.key();
    int prefix = ofStream.length - Long.BYTES;
    return key.length == ofStream.length && Arrays.equals(key, 0, prefix, ofStream, 0, prefix)
        ? StreamRun.decode(ByteBuffer.wrap(key).getLong(prefix), runs.value())
        : null;
  }

  private StorageException lacks(String stream, long revision) {
    return store.damaged("stream " + stream + " lacks revision " + revision);
  }

  /** Takes the events after a position out of one entry. Call it for the heads first. */
  void dropAfter(RocksBatch batch, byte[] key, byte[] value, long position) {
    int nameEnd = 1;
    while (key[nameEnd] != 0) {
      nameEnd++;
    }
    String stream = new String(key, 1, nameEnd - 1, UTF_8);
    if (key[0] == STREAM && key[nameEnd + 1] == REVISIONS) {
      StreamRun run = StreamRun.decode(ByteBuffer.wrap(key).getLong(nameEnd + 2), value);
      int kept = run.countThrough(position);
      if (kept < run.size()) {
        batch.delete(key);
        if (kept > 0) {
          batch.put(runKey(stream, run.firstRevision() + kept - 1), run.encode(0, kept));
        }
      }
    } else if (ByteBuffer.wrap(value).getLong() > position) { // Heads and ids begin with one.
      batch.delete(key);
      StreamHead head = key[0] == HEAD ? headAt(stream, position) : StreamHead.NONE;
      if (head.revision() >= 0) {
        var last = new long[1];
        copyPositions(stream, head.revision(), 0, 1, last);
        batch.put(key, headValue(last[0], head));
      }
    }
  }

  private static byte[] headKey(String stream) {
    return IndexStore.key(HEAD, stream, 0).array();
  }

  private static byte[] runKey(String stream, long lastRevision) {
    return IndexStore.key(STREAM, stream, 1 + Long.BYTES)
        .put(REVISIONS)
        .putLong(lastRevision)
        .array();
  }

  private static byte[] idKey(String stream, UUID id) {
    return IndexStore.key(STREAM, stream, 1 + 2 * Long.BYTES)
        .put(ID)
        .putLong(id.getMostSignificantBits())
        .putLong(id.getLeastSignificantBits())
        .array();
  }

  private static byte[] idValue(AppendPlacement at) {
    return ByteBuffer.allocate(3 * Long.BYTES + 2 * Short.BYTES)
        .putLong(at.position())
        .putLong(at.revision())
        .putLong(at.expectation())
        .putShort((short) at.ordinal())
        .putShort((short) at.appendSize())
        .array();
  }

  private static byte[] headValue(long position, StreamHead head) {
    return ByteBuffer.allocate(5 * Long.BYTES)
        .putLong(position)
        .putLong(head.revision())
        .putLong(head.highestId())
        .putLong(head.firstOwn())
        .putLong(head.highestOrdered())
        .array();
  }
}
