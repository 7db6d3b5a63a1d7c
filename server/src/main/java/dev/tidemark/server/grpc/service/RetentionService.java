package dev.tidemark.server.grpc.service;

import dev.tidemark.node.erasure.ErasureOrders;
import dev.tidemark.node.erasure.ErasureReports;
import dev.tidemark.node.retention.Removals;
import dev.tidemark.node.retention.StorageControl;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.status.Statuses;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.DeleteStreamRequest;
import dev.tidemark.v1.DescribeStreamRequest;
import dev.tidemark.v1.EraseRequest;
import dev.tidemark.v1.EraseResponse;
import dev.tidemark.v1.ErasureRequest;
import dev.tidemark.v1.ListErasuresRequest;
import dev.tidemark.v1.ListErasuresResponse;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.ReclaimRequest;
import dev.tidemark.v1.RetentionGrpc;
import dev.tidemark.v1.SetCompactionRequest;
import dev.tidemark.v1.SetMetadataRequest;
import dev.tidemark.v1.StorageRequest;
import dev.tidemark.v1.StorageStatus;
import dev.tidemark.v1.StreamInfo;
import io.grpc.stub.StreamObserver;

/** Deleting, compacting and erasing. */
final class RetentionService extends RetentionGrpc.RetentionImplBase {
  private final Removals removals;
  private final ErasureOrders orders;
  private final ErasureReports reports;
  private final StorageControl storage;
  private final UnaryCalls unary;

  RetentionService(
      Removals removals,
      ErasureOrders orders,
      ErasureReports reports,
      StorageControl storage,
      UnaryCalls unary) {
    this.removals = removals;
    this.orders = orders;
    this.reports = reports;
    this.storage = storage;
    this.unary = unary;
  }

  @Override
  public void describeStream(DescribeStreamRequest request, StreamObserver<StreamInfo> caller) {
    unary.answer(
        caller,
        deadline -> {
          AccessCheck.grants().requireDescribe(request.getStream());
          return removals.describe(request.getStream(), deadline);
        });
  }

  @Override
  public void setMetadata(SetMetadataRequest request, StreamObserver<Receipt> caller) {
    unary.answer(
        caller,
        deadline -> {
          AccessCheck.grants().requireWrite(request.getStream());
          return removals.setMetadata(request, deadline);
        });
  }

  @Override
  public void deleteStream(DeleteStreamRequest request, StreamObserver<Receipt> caller) {
    unary.answer(
        caller,
        deadline -> {
          AccessCheck.grants().requireWrite(request.getStream());
          return removals.delete(request, deadline).thenApply(Statuses::satisfied);
        });
  }

  @Override
  public void erase(EraseRequest request, StreamObserver<EraseResponse> caller) {
    unary.answer(caller, deadline -> orders.erase(request, AccessCheck.userName(), deadline));
  }

  @Override
  public void orderErasure(ErasureRequest request, StreamObserver<Receipt> caller) {
    unary.answer(
        caller,
        deadline ->
            orders.order(request, AccessCheck.userName(), deadline).thenApply(Statuses::satisfied));
  }

  @Override
  public void listErasures(
      ListErasuresRequest request, StreamObserver<ListErasuresResponse> caller) {
    unary.answer(caller, deadline -> reports.list(request, deadline));
  }

  @Override
  public void setCompaction(SetCompactionRequest request, StreamObserver<Receipt> caller) {
    unary.answer(caller, deadline -> removals.setCompaction(request, deadline));
  }

  @Override
  public void reclaim(ReclaimRequest request, StreamObserver<StorageStatus> caller) {
    unary.answer(caller, deadline -> storage.reclaim(request.getForce(), deadline));
  }

  @Override
  public void getStorage(StorageRequest request, StreamObserver<StorageStatus> caller) {
    unary.answer(caller, storage::status);
  }
}
