package dev.tidemark.server.grpc;

import dev.tidemark.server.ops.Operations;
import dev.tidemark.v1.BackupsGrpc;
import dev.tidemark.v1.ReadSegmentRequest;
import dev.tidemark.v1.ReadSegmentResponse;
import dev.tidemark.v1.TakeSnapshotRequest;
import dev.tidemark.v1.TakeSnapshotResponse;
import io.grpc.stub.StreamObserver;

/** Snapshots and their segments. */
final class BackupsService extends BackupsGrpc.BackupsImplBase {
  private final Operations operations;

  BackupsService(Operations operations) {
    this.operations = operations;
  }

  @Override
  public void takeSnapshot(
      TakeSnapshotRequest request, StreamObserver<TakeSnapshotResponse> caller) {
    Unary.answer(caller, operations.backups()::snapshot);
  }

  @Override
  public void readSegment(ReadSegmentRequest request, StreamObserver<ReadSegmentResponse> caller) {
    Unary.answer(caller, deadline -> operations.backups().read(request, deadline));
  }
}
