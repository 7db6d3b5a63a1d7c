package dev.tidemark.server.grpc.service;

import dev.tidemark.node.schedule.ScheduleCalls;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.CancelScheduleRequest;
import dev.tidemark.v1.CancelScheduleResponse;
import dev.tidemark.v1.ListSchedulesRequest;
import dev.tidemark.v1.ListSchedulesResponse;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.ScheduledEvent;
import dev.tidemark.v1.SchedulesGrpc;
import io.grpc.stub.StreamObserver;

/** Events that are appended later. */
final class SchedulesService extends SchedulesGrpc.SchedulesImplBase {
  private final ScheduleCalls schedules;
  private final UnaryCalls unary;

  SchedulesService(ScheduleCalls schedules, UnaryCalls unary) {
    this.schedules = schedules;
    this.unary = unary;
  }

  @Override
  public void putSchedule(ScheduledEvent request, StreamObserver<Receipt> caller) {
    unary.answer(caller, deadline -> schedules.put(request, AccessCheck.grants(), deadline));
  }

  @Override
  public void cancelSchedule(
      CancelScheduleRequest request, StreamObserver<CancelScheduleResponse> caller) {
    unary.answer(caller, deadline -> schedules.cancel(request, AccessCheck.grants(), deadline));
  }

  @Override
  public void listSchedules(
      ListSchedulesRequest request, StreamObserver<ListSchedulesResponse> caller) {
    unary.answer(caller, deadline -> schedules.list(request, AccessCheck.grants(), deadline));
  }
}
