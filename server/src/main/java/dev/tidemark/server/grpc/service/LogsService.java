package dev.tidemark.server.grpc.service;

import dev.tidemark.node.logs.LogAdmin;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.CreateLogRequest;
import dev.tidemark.v1.DeleteLogRequest;
import dev.tidemark.v1.DeleteLogResponse;
import dev.tidemark.v1.ListLogsRequest;
import dev.tidemark.v1.ListLogsResponse;
import dev.tidemark.v1.Log;
import dev.tidemark.v1.LogsGrpc;
import dev.tidemark.v1.MoveLogRequest;
import io.grpc.stub.StreamObserver;

/** The cluster's logs. */
final class LogsService extends LogsGrpc.LogsImplBase {
  private final LogAdmin logs;
  private final UnaryCalls unary;

  LogsService(LogAdmin logs, UnaryCalls unary) {
    this.logs = logs;
    this.unary = unary;
  }

  @Override
  public void createLog(CreateLogRequest request, StreamObserver<Log> caller) {
    unary.answer(caller, deadline -> logs.create(request, deadline));
  }

  @Override
  public void listLogs(ListLogsRequest request, StreamObserver<ListLogsResponse> caller) {
    unary.answer(caller, deadline -> logs.list(AccessCheck.grants()));
  }

  @Override
  public void deleteLog(DeleteLogRequest request, StreamObserver<DeleteLogResponse> caller) {
    unary.answer(caller, deadline -> logs.delete(request.getName(), deadline));
  }

  @Override
  public void moveLog(MoveLogRequest request, StreamObserver<Log> caller) {
    unary.answer(caller, deadline -> logs.move(request, deadline));
  }
}
