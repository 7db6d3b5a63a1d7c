package dev.tidemark.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Any;
import dev.tidemark.v1.ClusterGrpc;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.FindLeaderResponse;
import dev.tidemark.v1.PipelineRequest;
import dev.tidemark.v1.PipelineResponse;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamsGrpc;
import io.grpc.HandlerRegistry;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.StatusProto;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** A real gRPC server on loopback, whose answers a test gives by hand. */
final class ScriptedNode implements AutoCloseable {
  private static final Metadata.Key<String> LOG_ID =
      Metadata.Key.of("tidemark-log-id", Metadata.ASCII_STRING_MARSHALLER);

  /** The server's end of one call. */
  static final class Peer<Q, A> {
    final BlockingQueue<Q> requests = new LinkedBlockingQueue<>();
    final CountDownLatch halfClosed = new CountDownLatch(1);
    final CountDownLatch cancelled = new CountDownLatch(1);
    private final ServerCall<Q, A> call;

    Peer(ServerCall<Q, A> call) {
      this.call = call;
    }

    Q next() throws InterruptedException {
      return take(requests);
    }

    synchronized void send(A message) {
      call.sendMessage(message);
    }

    synchronized boolean isReady() {
      return call.isReady();
    }

    void answer(A message) {
      send(message);
      end(Status.OK);
    }

    synchronized void end(Status status) {
      call.close(status, new Metadata());
    }

    synchronized void fail(Status.Code code, com.google.protobuf.Message detail) {
      var status = com.google.rpc.Status.newBuilder().setCode(code.value());
      var error = StatusProto.toStatusRuntimeException(status.addDetails(Any.pack(detail)).build());
      call.close(error.getStatus(), error.getTrailers());
    }
  }

  volatile String leader;
  volatile String leaderAddress = "";
  volatile boolean answersProbes = true;

  /** Its log's id, then those of the logs that it was restored from. Empty, as in release 0.1.0. */
  volatile List<String> lineage = List.of();

  volatile boolean alone;

  private final Map<String, ServerMethodDefinition<?, ?>> methods = new ConcurrentHashMap<>();
  private final String host;
  private final int port;
  private Server server;

  ScriptedNode(String id) {
    this(id, "127.0.0.1");
  }

  ScriptedNode(String id, String host) {
    this.host = host;
    leader = id;
    on(
        ClusterGrpc.getFindLeaderMethod(),
        (peer, request) -> {
          if (answersProbes) {
            var answer = FindLeaderResponse.newBuilder().setNode(id).setLeader(leader);
            List<String> logIds = lineage;
            if (!logIds.isEmpty()) {
              answer.setLogId(logIds.get(0)).addAllAncestorLogIds(logIds.subList(1, logIds.size()));
            }
            peer.answer(answer.setAlone(alone).setLeaderAddress(leaderAddress).build());
          }
        });
    port = start(0);
  }

  private int start(int onPort) {
    var registry =
        new HandlerRegistry() {
          @Override
          public ServerMethodDefinition<?, ?> lookupMethod(String name, String authority) {
            return methods.get(name);
          }
        };
    try {
      server =
          NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getByName(host), onPort))
              .fallbackHandlerRegistry(registry)
              .maxInboundMessageSize(8 << 20)
              .directExecutor()
              .build()
              .start();
      return server.getPort();
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }

  String address() {
    return host + ":" + port;
  }

  /** Answers each request by rule. */
  <Q, A> void on(MethodDescriptor<Q, A> method, BiConsumer<Peer<Q, A>, Q> rule) {
    serve(method, new LinkedBlockingQueue<>(), rule);
  }

  /** Hands each call to the test. */
  <Q, A> BlockingQueue<Peer<Q, A>> calls(MethodDescriptor<Q, A> method) {
    var calls = new LinkedBlockingQueue<Peer<Q, A>>();
    serve(method, calls, (peer, request) -> peer.requests.add(request));
    return calls;
  }

  /** Answers each append by rule. Null holds its acknowledgement. */
  void onAppend(Function<PipelineRequest.Entry, PipelineResponse.Entry.Builder> rule) {
    on(
        StreamsGrpc.getAppendPipelineMethod(),
        (peer, request) -> {
          var response = PipelineResponse.newBuilder().setLeaderAddress(leaderAddress);
          for (PipelineRequest.Entry entry : request.getEntriesList()) {
            var outcome = rule.apply(entry);
            if (outcome != null) {
              response.addEntries(outcome.setCorrelationId(entry.getCorrelationId()));
            }
          }
          if (response.getEntriesCount() > 0) {
            peer.send(response.build());
          }
        });
  }

  private <Q, A> void serve(
      MethodDescriptor<Q, A> method,
      BlockingQueue<Peer<Q, A>> calls,
      BiConsumer<Peer<Q, A>, Q> rule) {
    methods.put(
        method.getFullMethodName(),
        ServerMethodDefinition.<Q, A>create(
            method,
            (call, headers) -> {
              var peer = new Peer<>(call);
              String wanted = headers.get(LOG_ID);
              if (wanted != null && !wanted.equals(lineage.get(0))) {
                peer.fail(
                    Status.Code.UNAVAILABLE,
                    error(Error.Reason.UNAVAILABLE)
                        .setName("log_id")
                        .setMessage("another cluster")
                        .build());
                return new ServerCall.Listener<Q>() {};
              }
              call.request(Integer.MAX_VALUE);
              call.sendHeaders(new Metadata());
              calls.add(peer);
              return new ServerCall.Listener<Q>() {
                @Override
                public void onMessage(Q request) {
                  rule.accept(peer, request);
                }

                @Override
                public void onHalfClose() {
                  peer.halfClosed.countDown();
                }

                @Override
                public void onCancel() {
                  peer.cancelled.countDown();
                }
              };
            }));
  }

  static <T> T take(BlockingQueue<T> queue) throws InterruptedException {
    T next = queue.poll(20, SECONDS);
    assertThat(next).as("something arrives").isNotNull();
    return next;
  }

  static PipelineResponse.Entry.Builder committed(long position) {
    var receipt = Receipt.newBuilder().setOutcome(Receipt.Outcome.COMMITTED).setPosition(position);
    return PipelineResponse.Entry.newBuilder().setReceipt(receipt);
  }

  static PipelineResponse.Entry.Builder refused(Error.Builder error) {
    return PipelineResponse.Entry.newBuilder().setError(error);
  }

  static Error.Builder error(Error.Reason reason) {
    return Error.newBuilder().setReason(reason).setMessage(reason.name());
  }

  void restart() {
    close();
    start(port);
  }

  @Override
  public void close() {
    try {
      server.shutdownNow().awaitTermination();
    } catch (InterruptedException interrupted) {
      throw new AssertionError(interrupted);
    }
  }
}
