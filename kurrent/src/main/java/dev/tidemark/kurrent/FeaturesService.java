package dev.tidemark.kurrent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.tidemark.kurrent.call.Reply;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.serverfeatures.ServerFeaturesGrpc;
import io.kurrent.dbclient.proto.serverfeatures.Serverfeatures.SupportedMethods;
import io.kurrent.dbclient.proto.shared.Shared;
import java.util.List;

/** Tells clients what they may call. */
final class FeaturesService extends ServerFeaturesGrpc.ServerFeaturesImplBase {
  /** The version of KurrentDB whose behaviour this module follows. */
  private static final String VERSION = "26.0.0";

  private static final SupportedMethods SUPPORTED = supported();

  @Override
  public void getSupportedMethods(Shared.Empty request, StreamObserver<SupportedMethods> observer) {
    Reply.answer(observer, caller -> completedFuture(SUPPORTED));
  }

  /** BatchAppend is left out: Node's client would move to it, and lose the trailers of errors. */
  private static SupportedMethods supported() {
    var all = SupportedMethods.newBuilder().setEventStoreServerVersion(VERSION);
    String v1 = "event_store.client.";
    add(all, v1 + "streams.streams", "read", "position", "events");
    add(all, v1 + "streams.streams", "append delete tombstone");
    add(all, v1 + "gossip.gossip", "read");
    add(all, v1 + "server_features.serverfeatures", "getsupportedmethods");
    add(
        all,
        v1 + "persistent_subscriptions.persistentsubscriptions",
        "create update delete read getinfo list replayparked restartsubsystem",
        "stream",
        "all");
    add(all, v1 + "projections.projections", "create", "track_emitted_streams");
    add(
        all,
        v1 + "projections.projections",
        "update delete statistics disable enable reset state result restartsubsystem");
    add(all, "kurrentdb.protocol.v2.streams.streamsservice", "appendsession appendrecords");
    return all.build();
  }

  private static void add(
      SupportedMethods.Builder all, String service, String methods, String... features) {
    for (String method : methods.split(" ", -1)) {
      all.addMethodsBuilder()
          .setServiceName(service)
          .setMethodName(method)
          .addAllFeatures(List.of(features));
    }
  }
}
