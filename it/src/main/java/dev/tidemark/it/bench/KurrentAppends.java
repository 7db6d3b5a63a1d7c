package dev.tidemark.it.bench;

import com.google.protobuf.ByteString;
import dev.tidemark.cli.bench.Workload;
import dev.tidemark.cli.bench.WorkloadWriter;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.peer.PlainGrpc;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.StreamWrite;
import dev.tidemark.v1.StreamsGrpc;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.shared.Shared;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.AppendReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.AppendResp;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** The same appends through bare stubs of two protocols, one call each. */
final class KurrentAppends implements AutoCloseable {
  private final ManagedChannel channel;
  private final Workload viaKurrent = new Workload(10_000);
  private final Workload viaNative = new Workload(10_000);

  KurrentAppends(String address) {
    channel = PlainGrpc.channel(Integer.parseInt(address.substring(address.lastIndexOf(':') + 1)));
  }

  Rounds.Contender kurrent(int inFlight) {
    return load -> load.keepInFlight(inFlight, this::startKurrent);
  }

  Rounds.Contender nativeUnary(int inFlight) {
    return load -> load.keepInFlight(inFlight, this::startNative);
  }

  private CompletableFuture<?> startNative() {
    Workload.Turn turn = viaNative.take();
    var request = AppendRequest.newBuilder();
    StreamWrite.Builder write = request.addWritesBuilder().setStream(turn.stream());
    if (turn.revision() == 0) {
      write.getExpectationBuilder().setExists(false);
    } else {
      write.getExpectationBuilder().setRevision(turn.revision() - 1);
    }
    write
        .addEventsBuilder()
        .setId(UUID.randomUUID().toString())
        .setType(Workload.EVENT_TYPE)
        .setData(ByteString.copyFrom(turn.data()));
    return PlainGrpc.call(channel, StreamsGrpc.getAppendMethod(), request.build())
        .thenRun(() -> viaNative.acknowledge(turn));
  }

  private CompletableFuture<?> startKurrent() {
    Workload.Turn turn = viaKurrent.take();
    var options = AppendReq.Options.newBuilder();
    options.getStreamIdentifierBuilder().setStreamName(ByteString.copyFromUtf8(turn.stream()));
    if (turn.revision() == 0) {
      options.setNoStream(Shared.Empty.getDefaultInstance());
    } else {
      options.setRevision(turn.revision() - 1);
    }
    var event =
        AppendReq.ProposedMessage.newBuilder()
            .setId(Shared.UUID.newBuilder().setString(UUID.randomUUID().toString()))
            .putMetadata("type", Workload.EVENT_TYPE)
            .putMetadata("content-type", "application/json")
            .setData(ByteString.copyFrom(turn.data()));
    var answer = new CompletableFuture<AppendResp>();
    StreamObserver<AppendReq> call =
        io.kurrent.dbclient.proto.streams.StreamsGrpc.newStub(channel)
            .append(PlainGrpc.completing(answer));
    call.onNext(AppendReq.newBuilder().setOptions(options).build());
    call.onNext(AppendReq.newBuilder().setProposedMessage(event).build());
    call.onCompleted();
    return answer.thenAccept(
        response -> {
          Report.check(response.hasSuccess(), "Tidemark");
          viaKurrent.acknowledge(turn);
        });
  }

  void check(TidemarkClient client) {
    for (Workload workload : List.of(viaKurrent, viaNative)) {
      Report.check(new WorkloadWriter(client, workload, "").allIsStored(), "Tidemark");
    }
  }

  @Override
  public void close() {
    channel.shutdownNow();
  }
}
