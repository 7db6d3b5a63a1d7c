package dev.tidemark.server.grpc;

import dev.tidemark.cluster.OverloadedException;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Counts the bytes of one call's half-received request against what all calls may have together.
 */
final class Receiving extends ServerStreamTracer {
  /**
   * A frame of 16 KiB keeps a network buffer of up to 128 KiB alive, which in a flood holds little
   * else that is wanted. So this can cost eight times as much of the JVM's direct memory, whose
   * limit is the size of the heap.
   */
  private static final long MAX_TOTAL_BYTES =
      Math.max(12 << 20, Runtime.getRuntime().maxMemory() / 16);

  /** A request this small is never refused here, so that a flood starves no other kind of call. */
  private static final long SMALL_BYTES = 32 << 10;

  /**
   * Room is taken in steps this large, so that a request is refused early or not at all. What a
   * refused one has sent stays in memory for as long as it shares a network buffer with another.
   */
  private static final long STEP_BYTES = 1 << 20;

  private static final Context.Key<Receiving> CURRENT = Context.key("receiving");

  private final AtomicLong totalBytes;
  private volatile Consumer<RuntimeException> onOverflow = why -> {};
  private long bytes;
  private long takenBytes;
  private boolean over;

  private Receiving(AtomicLong totalBytes) {
    this.totalBytes = totalBytes;
  }

  static Factory forOneServer() {
    var totalBytes = new AtomicLong();
    return new Factory() {
      @Override
      public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return new Receiving(totalBytes);
      }
    };
  }

  static Receiving current() {
    return CURRENT.get();
  }

  void onOverflow(Consumer<RuntimeException> refuse) {
    onOverflow = refuse;
  }

  @Override
  public Context filterContext(Context context) {
    return context.withValue(CURRENT, this);
  }

  @Override
  public void inboundWireSize(long more) {
    if (!take(more)) {
      onOverflow.accept(new OverloadedException("too many large requests are arriving at once"));
    }
  }

  private synchronized boolean take(long more) {
    if (over) {
      return true;
    }
    bytes += more;
    while (!over && bytes > Math.max(SMALL_BYTES, takenBytes)) {
      takenBytes += STEP_BYTES;
      if (totalBytes.addAndGet(STEP_BYTES) > MAX_TOTAL_BYTES) {
        over = true;
        release();
      }
    }
    return !over;
  }

  @Override
  public void inboundMessageRead(int number, long wireBytes, long uncompressedBytes) {
    release();
  }

  @Override
  public synchronized void streamClosed(Status status) {
    over = true;
    release();
  }

  private synchronized void release() {
    if (takenBytes > 0) {
      totalBytes.addAndGet(-takenBytes);
    }
    takenBytes = 0;
    bytes = 0;
  }
}
