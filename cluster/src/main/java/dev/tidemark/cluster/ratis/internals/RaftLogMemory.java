package dev.tidemark.cluster.ratis.internals;

import static dev.tidemark.cluster.ratis.internals.RatisInternals.field;
import static dev.tidemark.cluster.ratis.internals.RatisInternals.invoke;
import static dev.tidemark.cluster.ratis.internals.RatisInternals.method;
import static dev.tidemark.cluster.ratis.internals.RatisInternals.read;
import static dev.tidemark.cluster.ratis.internals.RatisInternals.typeIn;

import dev.tidemark.cluster.ConsensusMemory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.thirdparty.io.netty.util.internal.PlatformDependent;

/**
 * Keeps down the memory that Ratis holds for one Raft log, which it assumes to be a node's only
 * one.
 */
public final class RaftLogMemory implements ConsensusMemory {
  /** What the heap holds for an entry until it is purged, and what more while it is cached. */
  private static final int RECORD_BYTES = 120;

  private static final int CACHED_ENTRY_BYTES = 300;

  private static final String FOLDER = "raftlog.segmented";
  private static final Class<?> LOG = typeIn(FOLDER, "SegmentedRaftLog");
  private static final Class<?> CACHE = typeIn(FOLDER, "SegmentedRaftLogCache");
  private static final Class<?> FILE = typeIn(FOLDER, "LogSegment");
  private static final Class<?> REASON = typeIn(FOLDER, "LogSegment$Op");
  private static final Field WORKER_OF_LOG = field(LOG, "fileLogWorker");
  private static final Field CACHE_OF_LOG = field(LOG, "cache");
  private static final Field WRITE_BUFFER =
      field(typeIn(FOLDER, "SegmentedRaftLogWorker"), "writeBuffer");
  private static final Field OPEN_STREAM = field(WRITE_BUFFER.getDeclaringClass(), "out");
  private static final Field CHANNEL = field(OPEN_STREAM.getType(), "out");
  private static final Field CHANNEL_BUFFER = field(CHANNEL.getType(), "writeBuffer");
  private static final Field CLOSED_FILES = field(CACHE, "closedSegments");
  private static final Field FILES =
      field(typeIn(FOLDER, "SegmentedRaftLogCache$LogSegmentList"), "segments");
  private static final Field ENTRIES = field(FILE, "entryCache");
  private static final Field ENTRY_BYTES = field(FILE, "totalCacheSize");
  private static final Method OPEN_FILE = method(CACHE, "getOpenSegment");
  private static final Method UNCACHE = method(FILE, "removeEntryCache", TermIndex.class, REASON);
  private static final Object REMOVAL = read(field(REASON, "REMOVE_CACHE"), REASON);

  private final RaftServer.Division division;

  public RaftLogMemory(RaftServer.Division division) {
    this.division = division;
  }

  /**
   * Ratis takes 8 MiB of direct memory for writing, and no less than the largest entry can be set.
   * This puts a private mapping in its place, of which only the pages that are used take memory.
   * Call it once Ratis has started, and under its lock, so that nothing has been written yet.
   */
  public void useLazyWriteBuffer(Path scratch) throws IOException {
    Object worker = read(WORKER_OF_LOG, division.getRaftLog());
    var eager = (ByteBuffer) read(WRITE_BUFFER, worker);
    try (var file =
        FileChannel.open(
            scratch,
            StandardOpenOption.CREATE,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE)) {
      ByteBuffer lazy = file.map(FileChannel.MapMode.PRIVATE, 0, eager.capacity());
      WRITE_BUFFER.set(worker, lazy);
      Object stream = OPEN_STREAM.get(worker);
      if (stream != null) {
        CHANNEL_BUFFER.set(read(CHANNEL, stream), lazy);
      }
    } catch (IllegalAccessException e) {
      throw RatisInternals.changed(e);
    }
    PlatformDependent.freeDirectBuffer(eager);
  }

  @Override
  public long entries() {
    RaftLog log = division.getRaftLog();
    return log.getStartIndex() < 0 ? 0 : log.getNextIndex() - log.getStartIndex();
  }

  @Override
  public long heapBytes() {
    long bytes = RECORD_BYTES * entries();
    for (Object file : files()) {
      bytes +=
          ((AtomicLong) read(ENTRY_BYTES, file)).get()
              + (long) CACHED_ENTRY_BYTES * cached(file).size();
    }
    return bytes;
  }

  /**
   * Ratis reads an entry from its file again when it needs it, so those that are written can go.
   */
  @Override
  public void dropCache() {
    long through =
        Math.min(division.getRaftLog().getFlushIndex(), division.getInfo().getLastAppliedIndex());
    try {
      for (Object file : files()) {
        for (Object entry : cached(file).keySet()) {
          if (((TermIndex) entry).getIndex() <= through) {
            invoke(UNCACHE, file, entry, REMOVAL);
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Map<?, ?> cached(Object file) {
    return (Map<?, ?>) read(ENTRIES, file);
  }

  private List<Object> files() {
    Object cache = read(CACHE_OF_LOG, division.getRaftLog());
    var files = new ArrayList<Object>((List<?>) read(FILES, read(CLOSED_FILES, cache)));
    try {
      Optional.ofNullable(invoke(OPEN_FILE, cache)).ifPresent(files::add);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }
}
