package dev.tidemark.cluster.snapshot;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.proto.IndexCheckpoint;
import dev.tidemark.cluster.proto.IndexChunk;
import dev.tidemark.cluster.proto.IndexChunkRequest;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.disk.Disk;
import dev.tidemark.runtime.Clock;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;

/** Lends copies of this node's index to other nodes. One thread at a time may use it. */
final class IndexCheckpoints {
  private static final int CHUNK_BYTES = 1 << 20;
  private static final int MAX_OPEN = 8;

  /** A copy keeps files on the disk that the index has given up, so an unread one goes. */
  static final Duration IDLE_TIME = Duration.ofSeconds(30);

  private record Lent(Path directory, List<Path> files, long usedNanos) {}

  private final EventLog log;
  private final Clock clock;
  private final Map<Long, Lent> lent = new HashMap<>();
  private long lastTicket;

  IndexCheckpoints(EventLog log, Clock clock) {
    this.log = log;
    this.clock = clock;
    lastTicket = clock.wallMicros(); // No ticket from before a restart is taken for a new one.
  }

  IndexCheckpoint begin() throws IOException {
    if (lent.size() >= MAX_OPEN) {
      throw new NodeUnavailableException("too many nodes are copying its index");
    }
    Path directory = log.archive().scratch().resolve("lent-" + ++lastTicket);
    log.checkpointIndex(directory);
    List<Path> files = Disk.list(directory);
    lent.put(lastTicket, new Lent(directory, files, clock.nanoTime()));
    var checkpoint = IndexCheckpoint.newBuilder().setTicket(lastTicket);
    for (Path file : files) {
      checkpoint
          .addFilesBuilder()
          .setName(file.getFileName().toString())
          .setBytes(Files.size(file));
    }
    return checkpoint.build();
  }

  IndexChunk read(IndexChunkRequest request) throws IOException {
    Lent copy = lent.remove(request.getTicket());
    if (copy == null) {
      throw new NodeUnavailableException("it no longer has that copy of its index");
    } else if (request.getFile() >= copy.files().size()) {
      Disk.deleteTree(copy.directory());
      return IndexChunk.getDefaultInstance();
    }
    lent.put(request.getTicket(), new Lent(copy.directory(), copy.files(), clock.nanoTime()));
    try (InputStream in = Files.newInputStream(copy.files().get(request.getFile()))) {
      in.skipNBytes(request.getOffset());
      var bytes = new byte[CHUNK_BYTES];
      ByteString data =
          UnsafeByteOperations.unsafeWrap(bytes, 0, in.readNBytes(bytes, 0, bytes.length));
      return IndexChunk.newBuilder().setData(data).setCrc(crc(data)).build();
    }
  }

  /** Deletes the copies that nobody reads, and returns whether any other is left. */
  boolean expire() throws IOException {
    for (Iterator<Lent> open = lent.values().iterator(); open.hasNext(); ) {
      Lent copy = open.next();
      if (clock.nanoTime() - copy.usedNanos() >= IDLE_TIME.toNanos()) {
        open.remove();
        Disk.deleteTree(copy.directory());
      }
    }
    return !lent.isEmpty();
  }

  static int crc(ByteString data) {
    var crc = new CRC32C();
    crc.update(data.asReadOnlyByteBuffer());
    return (int) crc.getValue();
  }
}
