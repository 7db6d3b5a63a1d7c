package dev.tidemark.server.grpc.service;

import dev.tidemark.node.admin.BackupSource;
import dev.tidemark.node.admin.ModelSource;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.BackupsGrpc;
import dev.tidemark.v1.ReadModelRequest;
import dev.tidemark.v1.ReadModelResponse;
import dev.tidemark.v1.ReadSegmentRequest;
import dev.tidemark.v1.ReadSegmentResponse;
import dev.tidemark.v1.TakeSnapshotRequest;
import dev.tidemark.v1.TakeSnapshotResponse;
import io.grpc.stub.StreamObserver;

/** Snapshots and their segments. */
final class BackupsService extends BackupsGrpc.BackupsImplBase {
  private final BackupSource backups;
  private final ModelSource models;
  private final UnaryCalls unary;

  BackupsService(BackupSource backups, ModelSource models, UnaryCalls unary) {
    this.backups = backups;
    this.models = models;
    this.unary = unary;
  }

  @Override
  public void takeSnapshot(
      TakeSnapshotRequest request, StreamObserver<TakeSnapshotResponse> caller) {
    unary.answer(caller, backups::snapshot);
  }

  @Override
  public void readSegment(ReadSegmentRequest request, StreamObserver<ReadSegmentResponse> caller) {
    unary.answer(caller, deadline -> backups.read(request, deadline));
  }

  @Override
  public void readModel(ReadModelRequest request, StreamObserver<ReadModelResponse> caller) {
    unary.answer(caller, deadline -> models.read(request, deadline));
  }
}
