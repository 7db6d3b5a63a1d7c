package dev.tidemark.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.ConsumeRequest;
import dev.tidemark.v1.ConsumeResponse;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.StreamWrite;
import dev.tidemark.v1.SubscriptionsGrpc;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.UUID;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Requests and failures as a caller sees them who has only the generated stubs. */
final class Raw {
  private Raw() {}

  static NewEvent.Builder event() {
    return NewEvent.newBuilder()
        .setId(UUID.randomUUID().toString())
        .setType("Noted")
        .setData(ByteString.copyFromUtf8("{}"));
  }

  static AppendRequest.Builder append(String stream) {
    return append(stream, event());
  }

  static AppendRequest.Builder append(String stream, NewEvent.Builder... events) {
    var write = StreamWrite.newBuilder().setStream(stream);
    for (NewEvent.Builder event : events) {
      write.addEvents(event);
    }
    return AppendRequest.newBuilder().addWrites(write);
  }

  static Duplex<ConsumeRequest, ConsumeResponse> attach(NodeProcess node, String subscription) {
    var attach = ConsumeRequest.Attach.newBuilder().setName(subscription);
    return new Duplex<>(node, SubscriptionsGrpc.getConsumeMethod())
        .send(ConsumeRequest.newBuilder().setAttach(attach).build());
  }

  /** Asserts that the call fails with this code and one detail of this type, and gives that. */
  static <T extends Message> T failure(Status.Code code, Class<T> type, ThrowingCallable call) {
    var thrown = assertThatExceptionOfType(StatusRuntimeException.class).isThrownBy(call).actual();
    assertThat(thrown.getStatus().getCode()).as(thrown.getMessage()).isEqualTo(code);
    com.google.rpc.Status status = StatusProto.fromThrowable(thrown);
    assertThat(status.getDetailsList()).as(thrown.getMessage()).hasSize(1);
    try {
      T detail = status.getDetails(0).unpack(type);
      assertThat(detail).extracting("message").isEqualTo(thrown.getStatus().getDescription());
      return detail;
    } catch (InvalidProtocolBufferException e) {
      throw new AssertionError(e);
    }
  }
}
