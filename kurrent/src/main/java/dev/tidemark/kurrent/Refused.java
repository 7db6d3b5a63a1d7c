package dev.tidemark.kurrent;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Receipt;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.protobuf.StatusProto;

/** A native call's typed failure. Each version of the protocol has its own way to report it. */
final class Refused extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Status.Code code;
  private final Error error;

  private Refused(Status.Code code, Error error) {
    super(error.getMessage(), null, false, false);
    this.code = code;
    this.error = error;
  }

  /** Gives a {@link Refused}, an {@link Unsatisfied} or, without a detail, the bare status. */
  static RuntimeException from(Status status, Metadata trailers) {
    com.google.rpc.Status rich = StatusProto.fromStatusAndTrailers(status, trailers);
    try {
      for (Any detail : rich.getDetailsList()) {
        if (detail.is(Error.class)) {
          return new Refused(status.getCode(), detail.unpack(Error.class));
        } else if (detail.is(Receipt.class)) {
          return new Unsatisfied(detail.unpack(Receipt.class));
        }
      }
    } catch (InvalidProtocolBufferException e) {
      return new IllegalStateException(e);
    }
    return status.asRuntimeException();
  }

  static Refused conflict(String stream, long expected, long actualRevision) {
    var conflict = Conflict.newBuilder().setStream(stream).setExpected(Expected.toNative(expected));
    if (actualRevision >= 0) {
      conflict.setActualRevision(actualRevision);
    }
    return new Refused(
        Status.Code.ABORTED,
        Error.newBuilder()
            .setReason(Error.Reason.CONFLICT)
            .setMessage("stream \"" + stream + "\" is not as expected. Nothing was written.")
            .setName(stream)
            .setConflict(conflict)
            .build());
  }

  static Refused deleted(String stream) {
    return new Refused(
        Status.Code.NOT_FOUND,
        Error.newBuilder()
            .setReason(Error.Reason.STREAM_DELETED)
            .setMessage("stream \"" + stream + "\" is deleted")
            .setName(stream)
            .build());
  }

  /** The failure's error, or one without a reason if it is of another kind. */
  static Error errorOf(Throwable failure) {
    return Failures.cause(failure) instanceof Refused refused
        ? refused.error
        : Error.getDefaultInstance();
  }

  static boolean is(Throwable failure, Error.Reason reason) {
    return errorOf(failure).getReason() == reason;
  }

  Status.Code code() {
    return code;
  }

  Error error() {
    return error;
  }
}
