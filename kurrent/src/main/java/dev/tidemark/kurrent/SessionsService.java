package dev.tidemark.kurrent;

import io.grpc.stub.StreamObserver;
import io.kurrentdb.protocol.v2.streams.AppendRequest;
import io.kurrentdb.protocol.v2.streams.AppendSessionResponse;
import io.kurrentdb.protocol.v2.streams.StreamsServiceGrpc;

/** Version 2 of the streams service, which appends to several streams at once. */
final class SessionsService extends StreamsServiceGrpc.StreamsServiceImplBase {
  private final Room room;

  SessionsService(Room room) {
    this.room = room;
  }

  @Override
  public StreamObserver<AppendRequest> appendSession(
      StreamObserver<AppendSessionResponse> observer) {
    return new SessionCall(room, observer);
  }
}
