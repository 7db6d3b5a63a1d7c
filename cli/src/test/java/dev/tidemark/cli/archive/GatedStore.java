package dev.tidemark.cli.archive;

import dev.tidemark.log.archive.DirectoryStore;
import dev.tidemark.log.archive.ObjectStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** One node's way to a real directory, which a test can cut or hold up. */
final class GatedStore implements ObjectStore {
  final AtomicInteger heldReads = new AtomicInteger();
  final AtomicInteger heldWrites = new AtomicInteger();
  final AtomicInteger refusedWrites = new AtomicInteger();
  final AtomicInteger requests = new AtomicInteger();
  volatile boolean away;
  volatile boolean ignoresConditions;
  volatile CompletableFuture<Boolean> reads = CompletableFuture.completedFuture(true);

  /** Holds a segment's write after its content and its condition are fixed. */
  volatile CompletableFuture<Boolean> writes = CompletableFuture.completedFuture(true);

  private final DirectoryStore directory;

  GatedStore(Path root) {
    directory = new DirectoryStore(root);
  }

  private void pass(CompletableFuture<Boolean> gate, AtomicInteger held) throws IOException {
    requests.incrementAndGet();
    if (!gate.isDone()) {
      held.incrementAndGet();
      gate.join();
    }
    if (away) {
      throw new IOException("the cable is out");
    }
  }

  @Override
  public String location() {
    return directory.location();
  }

  @Override
  public Tail tail(String key, int length) throws IOException {
    pass(reads, heldReads);
    return directory.tail(key, length);
  }

  @Override
  public byte[] read(String key, long offset, int length) throws IOException {
    pass(reads, heldReads);
    return directory.read(key, offset, length);
  }

  @Override
  public boolean write(String key, Path file, String expected) throws IOException {
    boolean isSegment = !key.endsWith("format");
    pass(isSegment ? writes : reads, heldWrites);
    boolean written = directory.write(key, file, expected);
    refusedWrites.addAndGet(isSegment && !written ? 1 : 0);
    return written || ignoresConditions;
  }

  @Override
  public void delete(String key) throws IOException {
    directory.delete(key);
  }

  @Override
  public void deleteFolder(String folder) throws IOException {
    directory.deleteFolder(folder);
  }
}
