package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.peer.PeerConnection.Frame;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Concurrent calls to one node over one connection, which is made when needed. Callers never block:
 * one thread dials and writes, and another reads and completes the futures.
 */
final class PeerLink {
  private static final long MAX_QUEUED_BYTES = 32 << 20;
  private static final long REDIAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** A call that hears nothing for this long gives up on the connection. */
  private static final long SILENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(2500);

  /**
   * These calls do not time out while a reply is arriving. Their replies are large, and a node that
   * gave up on a slow one could never catch up.
   */
  private static final Set<PeerCall> BULK_CALLS =
      Set.of(PeerCall.MANIFEST, PeerCall.SEGMENT_CHUNK, PeerCall.PROJECTION_STATE);

  private final TcpPeers peers;
  private final String nodeId;
  private final Scheduler scheduler;
  private final Clock clock;
  private final Worker writer;
  private final Map<Long, CompletableFuture<byte[]>> outstanding = new ConcurrentHashMap<>();
  private final AtomicLong lastId = new AtomicLong();
  private final AtomicLong queuedBytes = new AtomicLong();
  private final AtomicReference<@Nullable PeerConnection> current = new AtomicReference<>();

  // Owned by the writer thread.
  private long dialFailedNanos;
  private String dialFailure = "";

  PeerLink(TcpPeers peers, String nodeId) {
    this.peers = peers;
    this.nodeId = nodeId;
    scheduler = peers.scheduler;
    clock = scheduler.clock();
    writer = scheduler.worker(NodeThread.LINK_WRITER);
    dialFailedNanos = clock.nanoTime() - REDIAL_NANOS;
  }

  /** Fails with {@link NodeUnavailableException} only. */
  CompletableFuture<byte[]> call(PeerCall call, byte[] request, Duration timeout) {
    return call(call, call, request, timeout, new CompletableFuture<>());
  }

  /** Sends a call of one kind inside another. Failing {@code reply} abandons it. */
  CompletableFuture<byte[]> call(
      PeerCall outer,
      PeerCall call,
      byte[] request,
      Duration timeout,
      CompletableFuture<byte[]> reply) {
    if (queuedBytes.addAndGet(request.length) > MAX_QUEUED_BYTES) {
      return refuse(request);
    }
    var frame = new Frame(lastId.incrementAndGet(), outer.code, request);
    long id = frame.id();
    outstanding.put(id, reply);
    try {
      writer.execute(() -> send(frame, reply));
    } catch (RejectedExecutionException e) {
      outstanding.remove(id);
      return refuse(request);
    }
    return (BULK_CALLS.contains(call)
            ? withTimeoutUnlessArriving(reply, timeout)
            : withTimeout(reply, timeout))
        .handle(
            (body, failure) -> {
              outstanding.remove(id);
              if (failure == null) {
                return body;
              }
              Throwable cause =
                  failure instanceof CompletionException ? failure.getCause() : failure;
              if (cause instanceof NodeUnavailableException unavailable) {
                throw unavailable;
              }
              PeerConnection connection = current.get();
              if (connection != null
                  && clock.nanoTime() - connection.heardNanos() > SILENCE_NANOS) {
                drop(connection, "it has gone silent");
              }
              throw unavailable("no answer in " + timeout.toMillis() + " ms");
            });
  }

  private CompletableFuture<byte[]> withTimeout(CompletableFuture<byte[]> reply, Duration timeout) {
    return scheduler.failAt(reply, clock.deadlineIn(timeout), TimeoutException::new);
  }

  /** Times the reply out, but starts over if a frame is on its way in by then. */
  private CompletableFuture<byte[]> withTimeoutUnlessArriving(
      CompletableFuture<byte[]> reply, Duration timeout) {
    return withTimeout(reply.copy(), timeout)
        .exceptionallyCompose(
            failure -> {
              PeerConnection connection = current.get();
              if (!reply.isDone() && connection != null && connection.isReceiving()) {
                return withTimeoutUnlessArriving(reply, timeout);
              }
              reply.completeExceptionally(failure);
              return reply;
            });
  }

  private CompletableFuture<byte[]> refuse(byte[] request) {
    queuedBytes.addAndGet(-request.length);
    return CompletableFuture.failedFuture(unavailable("too many calls are waiting for it"));
  }

  private void send(Frame frame, CompletableFuture<byte[]> reply) {
    queuedBytes.addAndGet(-frame.body().length);
    if (reply.isDone()) {
      return;
    }
    PeerConnection connection = current.get();
    try {
      if (connection == null) {
        connection = dial();
      }
      connection.write(frame);
    } catch (IOException e) {
      reply.completeExceptionally(unavailable(e.getMessage()));
      drop(connection, e.getMessage());
    }
  }

  private PeerConnection dial() throws IOException {
    if (clock.nanoTime() - dialFailedNanos < REDIAL_NANOS) {
      throw new IOException(dialFailure);
    }
    try {
      PeerConnection connection = peers.dial(nodeId, new Socket());
      current.set(connection);
      scheduler.thread(NodeThread.LINK_READER, nodeId, () -> receive(connection)).start();
      if (writer.isStopped()) {
        drop(connection, "this node is stopping"); // It was closed during the dial.
      }
      return connection;
    } catch (IOException e) {
      dialFailedNanos = clock.nanoTime();
      dialFailure = String.valueOf(e.getMessage());
      throw e;
    }
  }

  private void receive(PeerConnection connection) {
    try {
      while (true) {
        Frame frame = connection.read();
        CompletableFuture<byte[]> reply = outstanding.remove(frame.id());
        if (reply != null && frame.kind() == PeerConnection.RESULT) {
          reply.complete(frame.body());
        } else if (reply != null) {
          reply.completeExceptionally(unavailable(frame.text()));
        }
      }
    } catch (IOException e) {
      drop(connection, "the connection broke");
    }
  }

  private void drop(@Nullable PeerConnection connection, @Nullable String reason) {
    if (connection != null && current.compareAndSet(connection, null)) {
      connection.close();
      abandonCalls(reason);
    }
  }

  void abandonCalls(@Nullable String reason) {
    NodeUnavailableException failure = unavailable(reason);
    List.copyOf(outstanding.values()).forEach(reply -> reply.completeExceptionally(failure));
  }

  private NodeUnavailableException unavailable(@Nullable String reason) {
    return new NodeUnavailableException("node " + nodeId + ": " + reason);
  }

  void close() {
    writer.abort();
    drop(current.get(), "this node is stopping");
    abandonCalls("this node is stopping");
  }
}
