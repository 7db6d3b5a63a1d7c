package dev.tidemark.it.rig;

import dev.tidemark.v1.ClusterGrpc;
import dev.tidemark.v1.PoliciesGrpc;
import dev.tidemark.v1.PropagatorsGrpc;
import dev.tidemark.v1.StreamsGrpc;
import dev.tidemark.v1.SubscriptionsGrpc;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.util.concurrent.TimeUnit;

/** Plain gRPC to one node, with gRPC's default limits and no repeats. Take a stub for each call. */
public record Stubs(Channel channel) {
  public StreamsGrpc.StreamsBlockingStub streams() {
    return StreamsGrpc.newBlockingStub(channel).withDeadline(deadline());
  }

  public SubscriptionsGrpc.SubscriptionsBlockingStub subscriptions() {
    return SubscriptionsGrpc.newBlockingStub(channel).withDeadline(deadline());
  }

  public PoliciesGrpc.PoliciesBlockingStub policies() {
    return PoliciesGrpc.newBlockingStub(channel).withDeadline(deadline());
  }

  public PropagatorsGrpc.PropagatorsBlockingStub propagators() {
    return PropagatorsGrpc.newBlockingStub(channel).withDeadline(deadline());
  }

  public ClusterGrpc.ClusterBlockingStub cluster() {
    return ClusterGrpc.newBlockingStub(channel).withDeadline(deadline());
  }

  private static Deadline deadline() {
    return Deadline.after(Poll.LIMIT.toSeconds(), TimeUnit.SECONDS);
  }

  /** The same node, with calls that name a log. */
  public Stubs in(String log) {
    var headers = new Metadata();
    headers.put(Metadata.Key.of("tidemark-log", Metadata.ASCII_STRING_MARSHALLER), log);
    return new Stubs(
        ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers)));
  }
}
