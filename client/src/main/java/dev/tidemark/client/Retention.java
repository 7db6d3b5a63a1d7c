package dev.tidemark.client;

import dev.tidemark.client.internal.subscription.HandlerThread;
import dev.tidemark.client.internal.transport.Transport;
import dev.tidemark.client.internal.transport.UnaryOperation;
import dev.tidemark.v1.DeleteStreamRequest;
import dev.tidemark.v1.DescribeStreamRequest;
import dev.tidemark.v1.EraseRequest;
import dev.tidemark.v1.EraseResponse;
import dev.tidemark.v1.Erasure;
import dev.tidemark.v1.ErasureRequest;
import dev.tidemark.v1.ListErasuresRequest;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.ReclaimRequest;
import dev.tidemark.v1.RetentionGrpc;
import dev.tidemark.v1.SetCompactionRequest;
import dev.tidemark.v1.SetMetadataRequest;
import dev.tidemark.v1.StorageRequest;
import dev.tidemark.v1.StorageStatus;
import dev.tidemark.v1.StreamInfo;
import dev.tidemark.v1.StreamMetadata;
import io.grpc.MethodDescriptor;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Removes events. A change hides what it removes at once and for good, and disk space comes back
 * later. Each call blocks, is repeated until the client's deadline, and throws {@link
 * RejectedException} or, if it may have had its effect, {@link UnavailableException}.
 */
public final class Retention {
  private final Transport transport;

  Retention(Transport transport) {
    this.transport = transport;
  }

  /** A stream's state, last revision and metadata. */
  public StreamInfo describe(String stream) {
    return call(
        RetentionGrpc.getDescribeStreamMethod(),
        DescribeStreamRequest.newBuilder().setStream(stream).build());
  }

  /** Replaces all of a stream's metadata, if the metadata's own revision is as expected. */
  public Receipt setMetadata(String stream, Expect expect, StreamMetadata metadata) {
    var request = SetMetadataRequest.newBuilder().setStream(stream).setExpectation(expect.message);
    return call(
        RetentionGrpc.getSetMetadataMethod(), request.setMetadata(metadata).setId(newId()).build());
  }

  /** Removes a stream's events and metadata. A later append goes on with its numbering. */
  public Receipt delete(String stream, Expect expect) {
    return delete(
        DeleteStreamRequest.newBuilder().setStream(stream).setExpectation(expect.message).build());
  }

  /** Removes a stream's events, and refuses every later read and append. */
  public Receipt tombstone(String stream, Expect expect) {
    return delete(
        DeleteStreamRequest.newBuilder()
            .setStream(stream)
            .setExpectation(expect.message)
            .setTombstone(true)
            .build());
  }

  /**
   * Deletes or tombstones a stream, with all options. It waits for a policy as an append to the
   * stream does.
   *
   * @throws UnsatisfiedException if the stream is deleted, but the policy was not met
   */
  public Receipt delete(DeleteStreamRequest request) {
    var whole = request.toBuilder();
    if (request.getId().isEmpty()) {
      whole.setId(newId());
    }
    if (request.getCausedBy().isEmpty()) {
      whole.setCausedBy(HandlerThread.currentSubscription(transport.log));
    }
    return UnaryOperation.call(
            transport,
            RetentionGrpc.getDeleteStreamMethod(),
            whole.build(),
            transport.deadlineNanosFor(request.getTimeout()))
        .join();
  }

  /**
   * Deletes a stream, and has every node destroy its payloads. {@link #storage} says when each has.
   */
  public EraseResponse erase(String stream) {
    return call(
        RetentionGrpc.getEraseMethod(),
        EraseRequest.newBuilder().setStream(stream).setId(newId()).build());
  }

  /**
   * Erases a stream or a tag, with all options. The receipt's position names the erasure for {@link
   * #erasure}.
   *
   * @throws UnsatisfiedException if the erasure is ordered, but its policy was not met
   */
  public Receipt erase(ErasureRequest request) {
    ErasureRequest whole =
        request.getId().isEmpty() ? request.toBuilder().setId(newId()).build() : request;
    return UnaryOperation.call(
            transport,
            RetentionGrpc.getOrderErasureMethod(),
            whole,
            transport.deadlineNanosFor(request.getTimeout()))
        .join();
  }

  /** The record of the erasure at a position, with how far it has come. */
  public Optional<Erasure> erasure(long position) {
    return erasures(position, 1).stream()
        .filter(found -> found.getPosition() == position)
        .findAny();
  }

  /**
   * Up to {@code limit} erasures at or before a position, newest first. Position 0 is the head, and
   * the limit is at most 100.
   */
  public List<Erasure> erasures(long through, int limit) {
    var request = ListErasuresRequest.newBuilder().setThrough(through).setLimit(limit);
    return call(RetentionGrpc.getListErasuresMethod(), request.build()).getErasuresList();
  }

  /** From now on the streams with this prefix show only the latest event of each key. */
  public Receipt startCompacting(String streamPrefix) {
    return setCompaction(streamPrefix, true);
  }

  /** What has been superseded so far stays removed. */
  public Receipt stopCompacting(String streamPrefix) {
    return setCompaction(streamPrefix, false);
  }

  /** Has the nodes begin to give space back now, keeping what named propagators have yet to get. */
  public StorageStatus reclaim() {
    return call(RetentionGrpc.getReclaimMethod(), ReclaimRequest.getDefaultInstance());
  }

  /** Like {@link #reclaim}, though a propagator that is behind then misses events. */
  public StorageStatus reclaimByForce() {
    return call(
        RetentionGrpc.getReclaimMethod(), ReclaimRequest.newBuilder().setForce(true).build());
  }

  /** The compacted prefixes, and each node's reclaiming, erasures and spool. */
  public StorageStatus storage() {
    return call(RetentionGrpc.getGetStorageMethod(), StorageRequest.getDefaultInstance());
  }

  private Receipt setCompaction(String streamPrefix, boolean enabled) {
    var request =
        SetCompactionRequest.newBuilder().setStreamPrefix(streamPrefix).setEnabled(enabled);
    return call(RetentionGrpc.getSetCompactionMethod(), request.setId(newId()).build());
  }

  private static String newId() {
    return UUID.randomUUID().toString();
  }

  private <Q, A> A call(MethodDescriptor<Q, A> method, Q request) {
    return UnaryOperation.call(transport, method, request).join();
  }
}
