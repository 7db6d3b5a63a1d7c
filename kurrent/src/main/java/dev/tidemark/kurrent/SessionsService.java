package dev.tidemark.kurrent;

import dev.tidemark.kurrent.append.AppendMemory;
import dev.tidemark.kurrent.append.AppendRecordsCall;
import dev.tidemark.kurrent.append.AppendSessionCall;
import dev.tidemark.kurrent.proto.AppendRecordsRequest;
import dev.tidemark.kurrent.proto.AppendRecordsResponse;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ServerCalls;
import io.kurrentdb.protocol.v2.streams.StreamsServiceGrpc;

/** Version 2 of the streams service, which appends to several streams at once. */
final class SessionsService implements BindableService {
  private static final MethodDescriptor<AppendRecordsRequest, AppendRecordsResponse>
      APPEND_RECORDS =
          MethodDescriptor.newBuilder(
                  ProtoUtils.marshaller(AppendRecordsRequest.getDefaultInstance()),
                  ProtoUtils.marshaller(AppendRecordsResponse.getDefaultInstance()))
              .setType(MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(StreamsServiceGrpc.SERVICE_NAME + "/AppendRecords")
              .build();

  private final AppendMemory memory;

  SessionsService(AppendMemory memory) {
    this.memory = memory;
  }

  @Override
  public ServerServiceDefinition bindService() {
    return ServerServiceDefinition.builder(StreamsServiceGrpc.SERVICE_NAME)
        .addMethod(
            StreamsServiceGrpc.getAppendSessionMethod(),
            ServerCalls.asyncClientStreamingCall(
                observer -> new AppendSessionCall(memory, observer)))
        .addMethod(
            APPEND_RECORDS,
            ServerCalls.asyncClientStreamingCall(
                observer -> new AppendRecordsCall(memory, observer)))
        .build();
  }
}
