package dev.tidemark.it.storage;

import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.v1.BackupsGrpc;
import dev.tidemark.v1.ClusterGrpc;
import dev.tidemark.v1.FindLeaderRequest;
import dev.tidemark.v1.FindLeaderResponse;
import dev.tidemark.v1.ListPropagatorsRequest;
import dev.tidemark.v1.ListPropagatorsResponse;
import dev.tidemark.v1.PropagatorsGrpc;
import dev.tidemark.v1.ReadSegmentRequest;
import dev.tidemark.v1.ReadSegmentResponse;
import dev.tidemark.v1.TakeSnapshotRequest;
import dev.tidemark.v1.TakeSnapshotResponse;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/** Stands between a backup and a node, to see which segments it asks for and to stall it. */
final class BackupRelay implements AutoCloseable {
  final List<ReadSegmentRequest> requests = new CopyOnWriteArrayList<>();
  volatile Predicate<ReadSegmentRequest> unanswered = request -> false;

  private final Server server;

  BackupRelay(NodeProcess node) throws IOException {
    var backups =
        new BackupsGrpc.BackupsImplBase() {
          @Override
          public void takeSnapshot(
              TakeSnapshotRequest request, StreamObserver<TakeSnapshotResponse> caller) {
            answer(caller, node.client().admin().takeSnapshot());
          }

          @Override
          public void readSegment(
              ReadSegmentRequest request, StreamObserver<ReadSegmentResponse> caller) {
            requests.add(request);
            if (!unanswered.test(request)) {
              answer(caller, node.client().admin().readSegment(request));
            }
          }
        };
    var cluster =
        new ClusterGrpc.ClusterImplBase() {
          @Override
          public void findLeader(
              FindLeaderRequest request, StreamObserver<FindLeaderResponse> caller) {
            answer(caller, node.client().admin().findLeader());
          }
        };
    var propagators =
        new PropagatorsGrpc.PropagatorsImplBase() {
          @Override
          public void listPropagators(
              ListPropagatorsRequest request, StreamObserver<ListPropagatorsResponse> caller) {
            answer(
                caller,
                ListPropagatorsResponse.newBuilder()
                    .addAllPropagators(node.client().admin().listPropagators())
                    .build());
          }
        };
    server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .addService(backups)
            .addService(cluster)
            .addService(propagators)
            .build()
            .start();
  }

  private static <T> void answer(StreamObserver<T> caller, T response) {
    caller.onNext(response);
    caller.onCompleted();
  }

  String address() {
    return "127.0.0.1:" + server.getPort();
  }

  /** The numbers of the segments asked for since the last call. */
  List<Long> takeSegments() {
    List<Long> numbers = requests.stream().map(ReadSegmentRequest::getNumber).distinct().toList();
    requests.clear();
    return numbers;
  }

  @Override
  public void close() {
    server.shutdownNow();
  }
}
