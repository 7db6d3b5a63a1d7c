package dev.tidemark.it.kurrent;

import com.google.protobuf.ByteString;
import io.grpc.Server;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.StatisticsReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.StatisticsResp;
import io.kurrent.dbclient.proto.projections.ProjectionsGrpc;
import io.kurrent.dbclient.proto.streams.StreamsGrpc;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp.ReadEvent.RecordedEvent;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Stands in for a KurrentDB over TLS, with the system streams and the sparse positions that a
 * Tidemark does not have. It serves only what an import calls.
 */
final class RecordedKurrent implements AutoCloseable {
  private final Path certificates;
  private final List<RecordedEvent> log = new ArrayList<>();
  private final List<StreamObserver<ReadResp>> subscribers = new ArrayList<>();
  private final Map<String, String> projections = new HashMap<>();
  private Server server;
  private int port;

  RecordedKurrent(Path certificates) {
    this.certificates = certificates;
  }

  /** Listens on the same port each time. */
  void start() throws IOException {
    var tls =
        TlsServerCredentials.create(
            certificates.resolve("old.pem").toFile(), certificates.resolve("old.key").toFile());
    server =
        NettyServerBuilder.forAddress(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), port), tls)
            .addService(
                new StreamsGrpc.StreamsImplBase() {
                  @Override
                  public void read(ReadReq request, StreamObserver<ReadResp> reader) {
                    serve(request.getOptions(), reader);
                  }
                })
            .addService(
                new ProjectionsGrpc.ProjectionsImplBase() {
                  @Override
                  public void statistics(
                      StatisticsReq request, StreamObserver<StatisticsResp> reader) {
                    serveStatistics(reader);
                  }
                })
            .build()
            .start();
    port = server.getPort();
  }

  String url() {
    return "kurrentdb://admin:changeit@localhost:"
        + port
        + "?tlsCaFile="
        + certificates.resolve("ca.pem");
  }

  /** Gives the event's position, as KurrentDB writes it. */
  String write(String stream, String type, String data) {
    return write(stream, type, data, "");
  }

  synchronized String write(String stream, String type, String data, String metadata) {
    long position = 1000L * (log.size() + 1);
    var event =
        RecordedEvent.newBuilder()
            .setStreamRevision(eventsOf(stream).size())
            .setCommitPosition(position)
            .setPreparePosition(position)
            .putMetadata("type", type)
            .putMetadata("content-type", "application/json")
            .setData(ByteString.copyFromUtf8(data))
            .setCustomMetadata(ByteString.copyFromUtf8(metadata));
    event.getIdBuilder().setString(UUID.randomUUID().toString());
    event.getStreamIdentifierBuilder().setStreamName(ByteString.copyFromUtf8(stream));
    log.add(event.build());
    subscribers.forEach(subscriber -> subscriber.onNext(response(event.build())));
    return "C:" + position + "/P:" + position;
  }

  synchronized void reportProjection(String name, String position) {
    projections.put(name, position);
  }

  private synchronized void serveStatistics(StreamObserver<StatisticsResp> reader) {
    projections.forEach(
        (name, position) ->
            reader.onNext(
                StatisticsResp.newBuilder()
                    .setDetails(
                        StatisticsResp.Details.newBuilder()
                            .setName(name)
                            .setStatus("Running")
                            .setPosition(position))
                    .build()));
    reader.onCompleted();
  }

  private synchronized void serve(ReadReq.Options options, StreamObserver<ReadResp> reader) {
    ((ServerCallStreamObserver<ReadResp>) reader).setOnCancelHandler(() -> {});
    boolean backwards = options.getReadDirection() == ReadReq.Options.ReadDirection.Backwards;
    var chosen = new ArrayList<RecordedEvent>();
    if (options.hasAll()) {
      long from =
          options.getAll().getPosition().getCommitPosition() + (options.hasSubscription() ? 1 : 0);
      log.stream()
          .filter(event -> backwards == event.getCommitPosition() < from)
          .forEach(chosen::add);
    } else {
      long from = options.getStream().hasEnd() ? Long.MAX_VALUE : options.getStream().getRevision();
      eventsOf(options.getStream().getStreamIdentifier().getStreamName().toStringUtf8()).stream()
          .filter(
              event ->
                  backwards ? event.getStreamRevision() <= from : event.getStreamRevision() >= from)
          .forEach(event -> chosen.add(options.getResolveLinks() ? targetOf(event) : event));
    }
    if (backwards) {
      Collections.reverse(chosen);
    }
    chosen.stream()
        .limit(options.hasCount() ? options.getCount() : Long.MAX_VALUE)
        .forEach(event -> reader.onNext(response(event)));
    if (options.hasSubscription()) {
      subscribers.add(reader);
    } else {
      reader.onCompleted();
    }
  }

  private RecordedEvent targetOf(RecordedEvent link) {
    String[] target = link.getData().toStringUtf8().split("@", 2);
    return eventsOf(target[1]).get(Integer.parseInt(target[0]));
  }

  private List<RecordedEvent> eventsOf(String stream) {
    return log.stream()
        .filter(event -> event.getStreamIdentifier().getStreamName().toStringUtf8().equals(stream))
        .toList();
  }

  private static ReadResp response(RecordedEvent event) {
    return ReadResp.newBuilder().setEvent(ReadResp.ReadEvent.newBuilder().setEvent(event)).build();
  }

  /** Breaks every connection. */
  void stop() throws InterruptedException {
    synchronized (this) {
      subscribers.clear();
    }
    server.shutdownNow().awaitTermination();
  }

  @Override
  public void close() {
    server.shutdownNow();
  }
}
