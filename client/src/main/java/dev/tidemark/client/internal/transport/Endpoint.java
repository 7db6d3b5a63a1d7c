package dev.tidemark.client.internal.transport;

import dev.tidemark.client.internal.LogNames;
import dev.tidemark.v1.FindLeaderResponse;
import io.grpc.Metadata;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One node as the client of one log sees it. Owned by the I/O thread. */
public final class Endpoint {
  private static final Metadata.Key<String> LOG =
      Metadata.Key.of("tidemark-log", Metadata.ASCII_STRING_MARSHALLER);

  public final String address;
  final String log;

  /** The open calls, apart from probes. */
  final Set<NodeCall<?, ?>> calls = new LinkedHashSet<>();

  /** Messages received, on any call. */
  long messagesReceived;

  /** Why the last attempt here failed. */
  @Nullable AttemptFailure failure;

  /** The node will not mistake a call for one to "default". See {@link LogCheck}. */
  boolean knowsLog;

  final ClusterChoice cluster;
  final Connections connections;
  private Connections.@Nullable Connection lastUsed;

  Endpoint(String address, String log, Connections connections, ClusterChoice cluster) {
    this.cluster = cluster;
    this.address = address;
    this.log = log;
    this.connections = connections;
    knowsLog = isDefault();
  }

  private boolean isDefault() {
    return log.equals(LogNames.DEFAULT);
  }

  Connections.Connection connection() {
    lastUsed = connections.to(address);
    return lastUsed;
  }

  /** The headers that every call starts with. */
  Metadata headers() {
    var headers = new Metadata();
    if (!isDefault()) {
      headers.put(LOG, log);
    }
    return headers;
  }

  boolean isAboutLog(FindLeaderResponse answer) {
    return isDefault() || answer.getLog().equals(log);
  }

  /** A call has failed, so the next may reach another process at this address. */
  void doubt() {
    knowsLog = isDefault();
  }

  /** Ends every call as unknown, and drops the connection if it may be dead. */
  void abandon(String why) {
    doubt();
    if (lastUsed != null) {
      connections.dropIfSilent(address, lastUsed);
      lastUsed = null;
    }
    for (NodeCall<?, ?> call : List.copyOf(calls)) {
      call.abort(AttemptFailure.unavailable(why));
    }
  }
}
