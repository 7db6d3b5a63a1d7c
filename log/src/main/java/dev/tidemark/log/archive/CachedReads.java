package dev.tidemark.log.archive;

import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.segment.ArchiveUnavailableException;
import dev.tidemark.log.segment.ArchiveWaits;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordSource;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads a log's archived segments through the node's cache, and fetches ahead of a reader that goes
 * from block to block. Once the store has failed, reads fail at once until {@link #storeIsBack}.
 * Any thread.
 */
final class CachedReads {
  /** Another node has rewritten the object since its table was fetched. */
  private static final class Replaced extends RuntimeException {
    private static final long serialVersionUID = 1;

    Replaced() {
      super(null, null, false, false);
    }
  }

  private interface Request {
    void run() throws IOException;
  }

  private final ArchiveAccess access;
  private final BlockCache cache;
  private final LongFunction<@Nullable Segment> segmentAt;
  private final Consumer<DamagedRecordException> onDamage;
  private volatile String outage = "";

  /** {@code segmentAt} finds, by its number, a segment that is only in the archive. */
  CachedReads(
      ArchiveAccess access,
      LongFunction<@Nullable Segment> segmentAt,
      Consumer<DamagedRecordException> onDamage) {
    this.access = access;
    this.segmentAt = segmentAt;
    this.onDamage = onDamage;
    cache = access.cache();
  }

  /** Why the store cannot be read, or empty. */
  String outage() {
    return outage;
  }

  void storeIsBack() {
    outage = "";
  }

  void forget(Segment segment) {
    cache.forgetAll(key -> key.log().equals(this) && key.segment() == segment.number());
  }

  void forgetAll() {
    cache.forgetAll(key -> key.log().equals(this));
  }

  RecordSource open(LogFolder folder, Segment segment) {
    return new Source(folder, folder.objectOf(segment));
  }

  private final class Source implements RecordSource {
    private final LogFolder folder;
    private final SegmentObject object;
    private @Nullable Block block;

    Source(LogFolder folder, SegmentObject object) {
      this.folder = folder;
      this.object = object;
    }

    @Override
    public boolean holds(long position) {
      return position >= object.segment().firstPosition()
          && position <= object.segment().lastPosition();
    }

    @Override
    public boolean read(long position, StoredRecord into) {
      try {
        while (block == null || !block.holds(position)) {
          try {
            block = blockOf(position);
          } catch (Replaced e) {
            forget(object.segment());
          }
        }
        object.read(block, position, into);
        return true;
      } catch (DamagedRecordException damage) {
        forget(object.segment());
        onDamage.accept(damage);
        throw damage;
      }
    }

    private Block blockOf(long position) {
      var copy = (ArchivedCopy) await(copy(), position);
      BlockTable table = copy.table();
      int index = table.blockOf(position);
      boolean onward =
          index == 0
              ? position == object.segment().firstPosition()
              : cache.contains(keyOf(copy, index - 1));
      CompletableFuture<BlockCache.Part> wanted =
          blocks(copy, index, onward ? SegmentObject.endOfRun(table, index) : index + 1);
      if (onward) {
        readAhead(copy, index);
      } else if (index > 0 && cache.contains(keyOf(copy, index + 1))) {
        var unused = blocks(copy, index - 1, index);
      }
      return (Block) await(wanted, position);
    }

    /**
     * Keeps one run ahead of the reader. After the last block comes the next segment's first run.
     */
    private void readAhead(ArchivedCopy copy, int index) {
      BlockTable table = copy.table();
      int end = Math.min(SegmentObject.endOfRun(table, index) + 1, table.blocks().size());
      for (int next = index + 1; next < end; next++) {
        if (!cache.contains(keyOf(copy, next))) {
          var unused = blocks(copy, next, SegmentObject.endOfRun(table, next));
          return;
        }
      }
      Segment following =
          end == table.blocks().size() ? segmentAt.apply(object.segment().number() + 1) : null;
      if (following != null) {
        new Source(folder, folder.objectOf(following)).fetchStart();
      }
    }

    private void fetchStart() {
      var unused =
          copy()
              .thenAccept(
                  part -> {
                    if (part instanceof ArchivedCopy copy && copy.isReadable()) {
                      var unusedBlock = blocks(copy, 0, SegmentObject.endOfRun(copy.table(), 0));
                    }
                  });
    }

    private BlockCache.Key keyOf(@Nullable ArchivedCopy copy, int index) {
      return new BlockCache.Key(
          CachedReads.this, object.segment().number(), copy == null ? null : copy.version, index);
    }

    private CompletableFuture<BlockCache.Part> copy() {
      var part = new CompletableFuture<BlockCache.Part>();
      CompletableFuture<BlockCache.Part> present = cache.putIfAbsent(keyOf(null, 0), part);
      if (present != null) {
        return present;
      }
      fetch(
          Map.of(keyOf(null, 0), part),
          () -> {
            ArchivedCopy copy = object.look();
            if (!copy.exists()) {
              folder.require();
            }
            part.complete(copy);
          });
      return part;
    }

    /** Gives the first of these blocks. If that has to be fetched, the others come with it. */
    private CompletableFuture<BlockCache.Part> blocks(ArchivedCopy copy, int from, int end) {
      var parts = new LinkedHashMap<BlockCache.Key, CompletableFuture<BlockCache.Part>>();
      for (int index = from; index < end; index++) {
        var part = new CompletableFuture<BlockCache.Part>();
        CompletableFuture<BlockCache.Part> present = cache.putIfAbsent(keyOf(copy, index), part);
        if (present != null && index == from) {
          return present;
        } else if (present != null) {
          break;
        }
        parts.put(keyOf(copy, index), part);
      }
      fetch(
          parts,
          () -> {
            IntFunction<Block> run = object.fetch(copy.table(), from, from + parts.size());
            for (var part : parts.entrySet()) {
              try {
                part.getValue().complete(run.apply(part.getKey().index()));
              } catch (DamagedRecordException damage) {
                part.getValue()
                    .completeExceptionally(object.hasChangedSince(copy) ? new Replaced() : damage);
              }
            }
          });
      return parts.values().iterator().next();
    }
  }

  /** Runs a request that completes the parts. If it fails, they fail and are forgotten. */
  private void fetch(
      Map<BlockCache.Key, CompletableFuture<BlockCache.Part>> parts, Request request) {
    String known = outage;
    if (!known.isEmpty()) {
      fail(parts, known);
      return;
    }
    var unused =
        access
            .fetcher()
            .apply(
                () -> {
                  try {
                    request.run();
                  } catch (IOException e) {
                    throw new UncheckedIOException(e);
                  }
                })
            .whenComplete(
                (done, failure) -> {
                  if (failure != null) {
                    Throwable cause =
                        failure instanceof CompletionException ? failure.getCause() : failure;
                    if (cause instanceof RejectedExecutionException) {
                      fail(parts, "too many reads are waiting for it");
                    } else {
                      outage = LogArchive.reasonOf(Objects.requireNonNullElse(cause, failure));
                      fail(parts, outage);
                    }
                  }
                });
  }

  private void fail(Map<BlockCache.Key, CompletableFuture<BlockCache.Part>> parts, String reason) {
    parts.forEach(
        (key, part) -> {
          if (!part.isDone()) {
            cache.forget(key);
            part.completeExceptionally(new IOException(reason));
          }
        });
  }

  private static BlockCache.Part await(CompletableFuture<BlockCache.Part> part, long position) {
    if (!part.isDone() && !ArchiveWaits.begin()) {
      throw new ArchiveUnavailableException(position, part);
    }
    try {
      return part.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof RuntimeException damagedOrReplaced) {
        throw damagedOrReplaced;
      }
      throw new ArchiveUnavailableException(
          position, LogArchive.reasonOf(Objects.requireNonNullElse(e.getCause(), e)));
    }
  }
}
