package dev.tidemark.server.grpc.route;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.node.logs.LogSurvey.Holder;
import dev.tidemark.server.grpc.access.LogHeader;
import dev.tidemark.server.grpc.access.LogIdCheck;
import dev.tidemark.server.security.Tls;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Passes calls on to the clients' ports of other nodes, with their callers' credentials, which
 * those nodes check again. All logs share one connection to each node.
 */
public final class Forwarder implements AutoCloseable {
  private static final Metadata.Key<String> FORWARDED =
      Metadata.Key.of("tidemark-forwarded", Metadata.ASCII_STRING_MARSHALLER);
  private static final Set<Metadata.Key<?>> PASSED_ON =
      Set.of(
          Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER),
          LogHeader.KEY,
          LogIdCheck.LOG_ID);

  /** How much of a call's answers may wait here, unread. */
  static final int WINDOW_BYTES = 64 << 10;

  private static final int MAX_ANSWER_BYTES = 64 << 20;
  private static final long KEEPALIVE_SECONDS = 10;

  private record Connection(String address, ManagedChannel channel) {}

  private final String self;
  private final ChannelCredentials credentials;
  private final Map<String, Connection> byNode = new ConcurrentHashMap<>();

  public Forwarder(String self, @Nullable Tls tls) {
    this.self = self;
    credentials =
        tls == null
            ? InsecureChannelCredentials.create()
            : TlsChannelCredentials.newBuilder()
                .trustManager(tls.trust().getTrustManagers())
                .build();
  }

  /** A call is forwarded only once, so nodes that disagree cannot pass it round. */
  static boolean hasForwarded(Metadata headers) {
    return headers.containsKey(FORWARDED);
  }

  /** Call it in the call's context, whose deadline and cancellation it keeps. */
  <Q, A> ServerCall.Listener<Q> forward(
      ServerCall<Q, A> call,
      Metadata headers,
      Holder to,
      Runnable onUnavailable,
      BooleanSupplier isHereNow) {
    var sent = new Metadata();
    sent.merge(headers, PASSED_ON);
    sent.put(FORWARDED, self);
    ClientCall<Q, A> onward =
        channelTo(to).newCall(call.getMethodDescriptor(), CallOptions.DEFAULT);
    return new ForwardedCall<>(call, onward, self, to, onUnavailable, isHereNow).start(sent);
  }

  private ManagedChannel channelTo(Holder holder) {
    ManagedChannel channel =
        byNode
            .compute(
                holder.node(),
                (node, known) -> {
                  if (known != null && known.address().equals(holder.address())) {
                    return known;
                  } else if (known != null) {
                    known.channel().shutdown();
                  }
                  return new Connection(holder.address(), connect(holder.address()));
                })
            .channel();
    if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
      channel.enterIdle(); // The node has just answered, so the call need not wait out a backoff.
    }
    return channel;
  }

  private ManagedChannel connect(String address) {
    InetSocketAddress node = Addresses.parse(address);
    return NettyChannelBuilder.forAddress(node.getHostString(), node.getPort(), credentials)
        .proxyDetector(target -> null)
        .directExecutor()
        .disableRetry()
        .disableServiceConfigLookUp()
        .flowControlWindow(WINDOW_BYTES)
        .maxInboundMessageSize(MAX_ANSWER_BYTES)
        .keepAliveTime(KEEPALIVE_SECONDS, TimeUnit.SECONDS)
        .keepAliveTimeout(KEEPALIVE_SECONDS, TimeUnit.SECONDS)
        .build();
  }

  @Override
  public void close() {
    byNode.values().forEach(connection -> connection.channel().shutdownNow());
  }
}
