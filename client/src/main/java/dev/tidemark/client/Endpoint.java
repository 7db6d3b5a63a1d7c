package dev.tidemark.client;

import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One node's address, its connection, and what has been heard from it. Owned by the loop. */
final class Endpoint {
  final String address;

  /** The open calls, apart from probes. */
  final Set<Call<?, ?>> calls = new LinkedHashSet<>();

  /** Messages received, on any call. */
  long heard;

  /** Why the last attempt here failed. */
  @Nullable Failure failure;

  final ClusterChoice cluster;
  private final Loop loop;
  private @Nullable ManagedChannel channel;

  Endpoint(String address, Loop loop, ClusterChoice cluster) {
    this.cluster = cluster;
    this.address = address;
    this.loop = loop;
  }

  ManagedChannel channel() {
    // gRPC backs off for up to two minutes. A new channel finds a restarted node at once.
    if (channel != null && channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
      channel.shutdown();
      channel = null;
    }
    if (channel == null) {
      channel = loop.channelTo(address);
    }
    return channel;
  }

  /** Ends every call as unknown, and drops the connection, which may be dead without a sign. */
  void abandon(String why) {
    ManagedChannel old = channel;
    channel = null;
    for (Call<?, ?> call : List.copyOf(calls)) {
      call.abort(Failure.unavailable(why));
    }
    if (old != null) {
      old.shutdownNow();
    }
  }
}
