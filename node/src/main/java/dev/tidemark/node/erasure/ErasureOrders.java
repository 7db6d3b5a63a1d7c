package dev.tidemark.node.erasure;

import com.google.protobuf.ByteString;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.LevelCheck;
import dev.tidemark.node.append.Appends;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.node.retention.Removals;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.EraseRequest;
import dev.tidemark.v1.EraseResponse;
import dev.tidemark.v1.ErasureRequest;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamWrite;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Orders erasures, by appending the events that say so. */
public record ErasureOrders(
    Removals removals,
    Appends appends,
    ErasureReports reports,
    LevelCheck levels,
    ReadPool readPool) {

  /**
   * The first release's call. While a node of that release may be a member, it leaves no record.
   */
  public CompletableFuture<EraseResponse> erase(
      EraseRequest request, String user, long deadlineNanos) {
    String stream = request.getStream();
    Limits.checkRemovable(stream);
    var whole = ErasureRequest.newBuilder().setStream(stream).setId(request.getId()).build();
    return levels
        .barrier()
        .catchUp(deadlineNanos)
        .thenCompose(
            applied ->
                commit(whole, levels.isAt(FeatureLevel.ERASURES) ? user : null, deadlineNanos))
        .thenCompose(
            receipt ->
                readPool.submit(
                    () ->
                        EraseResponse.newBuilder()
                            .setPosition(receipt.getPosition())
                            .addAllNotReached(reports.notReachedFrom(stream))
                            .build()));
  }

  /** The receipt may be unsatisfied. */
  public CompletableFuture<Receipt> order(ErasureRequest request, String user, long deadlineNanos) {
    if (request.hasTag()) {
      Limits.checkName("tag", request.getTag(), null);
    } else if (request.hasStream()) {
      Limits.checkRemovable(request.getStream());
    } else {
      throw Errors.invalid("subject", "say which stream or tag to erase");
    }
    return levels
        .require(
            FeatureLevel.ERASURES,
            "erasing by tag, with facts kept, everywhere or under a policy",
            deadlineNanos)
        .thenCompose(understood -> commit(request, user, deadlineNanos));
  }

  /** Without a user there is no order, and only the deletion. */
  private CompletableFuture<Receipt> commit(
      ErasureRequest request, @Nullable String user, long deadlineNanos) {
    var append =
        AppendRequest.newBuilder()
            .setPolicy(request.getPolicy().isEmpty() ? PolicyLookup.NONE : request.getPolicy());
    if (request.hasTimeout()) {
      append.setTimeout(request.getTimeout());
    }
    if (request.hasStream() && !request.getKeepFacts()) {
      append.addWrites(Removals.erasingWrite(request.getStream(), request.getId()));
    }
    if (user != null) {
      append.addWrites(orderWrite(request, user));
    }
    // A mistyped name must not be reported as a successful erasure.
    return request.hasStream()
        ? removals.appendIfStreamExists(request.getStream(), append.build(), deadlineNanos)
        : appends.appendSystem(append.build(), deadlineNanos);
  }

  private static StreamWrite.Builder orderWrite(ErasureRequest request, String user) {
    String tagHash = request.hasTag() ? IndexKey.tag(request.getTag()).toHex() : "";
    var order =
        new ErasureOrder(
            request.getStream(),
            tagHash,
            List.of(),
            request.getKeepFacts(),
            request.getEverywhere(),
            user,
            0);
    return StreamWrite.newBuilder()
        .setStream(ErasureEvents.ORDERS_STREAM)
        .addEvents(
            NewEvent.newBuilder()
                .setId(request.getId())
                .setType(ErasureEvents.ORDERED)
                .setData(ByteString.copyFrom(ErasureEvents.encode(order))));
  }
}
