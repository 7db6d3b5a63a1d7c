package dev.tidemark.server.grpc.budget;

import dev.tidemark.runtime.memory.MemoryPool;
import dev.tidemark.server.memory.SendBuffers;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What one gRPC call holds of the memory budget, from its first byte until gRPC has let go of it:
 * its own objects, its request, and the messages that it has sent. Any thread.
 */
public final class CallMemory extends ServerStreamTracer implements SendBuffers.Sender {
  /**
   * One connection's calls may hold up to this many times the free memory, so some is left for
   * other connections.
   */
  private static final int CONNECTION_RATIO = 8;

  private static final Context.Key<CallMemory> CURRENT = Context.key("call-memory");

  private final MemoryPool calls;
  private final SendBuffers sendBuffers;
  private volatile Context.@Nullable CancellableContext context;
  private volatile Runnable onRoom = () -> {};

  /**
   * Null for a call within this process. Its caller forwards the messages, and counts them itself.
   */
  private volatile @Nullable ClientSocket connection;

  private volatile SendBuffers.@Nullable Buffer buffer;
  private volatile boolean ended;
  private long takenBytes;

  private CallMemory(MemoryPool calls, SendBuffers sendBuffers) {
    this.calls = calls;
    this.sendBuffers = sendBuffers;
  }

  /** {@code calls} gives the pool for a call with those headers. */
  public static Factory factory(Function<Metadata, MemoryPool> calls, SendBuffers sendBuffers) {
    return new Factory() {
      @Override
      public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return new CallMemory(calls.apply(headers), sendBuffers);
      }
    };
  }

  /** The memory of the call that this thread is serving. */
  public static CallMemory current() {
    return CURRENT.get();
  }

  @Override
  public Context filterContext(Context parent) {
    Context.CancellableContext own = parent.withValue(CURRENT, this).withCancellation();
    context = own;
    return own;
  }

  /** The call has reached its service. */
  synchronized void begin(@Nullable ClientSocket from) {
    connection = from;
    var opened = (from == null ? sendBuffers.newShare() : from.sendShare).open(this);
    buffer = opened;
    if (ended) {
      opened.close();
    }
  }

  void onRoom(Runnable action) {
    onRoom = action;
  }

  public SendBuffers.Buffer buffer() {
    return Objects.requireNonNull(buffer);
  }

  boolean isInProcess() {
    return connection == null;
  }

  boolean hasEnded() {
    return ended;
  }

  /** For work that can do without: it leaves half of the room for opening calls. */
  public boolean tryTakeSpare(long bytes) {
    return calls.usedBytes() + bytes < calls.freeBytes() && tryTake(bytes);
  }

  /** Takes memory until it is given back or the call ends. False if there is no room for it. */
  public synchronized boolean tryTake(long bytes) {
    ClientSocket from = connection;
    if (ended) {
      return true;
    } else if ((from != null && from.callBytes.get() > CONNECTION_RATIO * calls.freeBytes())
        || !calls.tryTake(bytes)) {
      return false;
    } else if (from != null) {
      from.callBytes.addAndGet(bytes);
    }
    takenBytes += bytes;
    return true;
  }

  public synchronized void giveBack(long bytes) {
    ClientSocket from = connection;
    long released = Math.min(bytes, takenBytes); // The call's end has given everything back.
    takenBytes -= released;
    calls.release(released);
    if (from != null) {
      from.callBytes.addAndGet(-released);
    }
  }

  @Override
  public void resume() {
    runOnNetworkThread(onRoom);
  }

  /** A call within this process has no such thread, so its task runs at once. */
  public void runOnNetworkThread(Runnable task) {
    ClientSocket from = connection;
    if (from == null) {
      task.run();
    } else {
      from.execute(task);
    }
  }

  /**
   * A status would queue behind the unread messages, so the stream is reset instead. gRPC does that
   * when a call's context times out. If even the reset is not read, the connection is closed.
   */
  @Override
  public void cutOff() {
    ClientSocket from = connection;
    if (ended && from != null) {
      from.abort();
    } else {
      Objects.requireNonNull(context).cancel(new TimeoutException("the client does not read"));
    }
  }

  @Override
  public synchronized void streamClosed(Status status) {
    ended = true;
    ClientSocket from = connection;
    giveBack(takenBytes);
    SendBuffers.Buffer sent = buffer;
    if (sent != null && from != null && !status.isOk() && sent.heldBytes() > 0) {
      // Netty keeps a stream's messages until it has written the stream's reset.
      from.afterWrites(sent::close);
    } else if (sent != null) {
      sent.close();
    }
  }
}
