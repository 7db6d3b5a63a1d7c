package dev.tidemark.server.grpc.status;

import com.google.protobuf.Any;
import dev.tidemark.node.api.Errors;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.PropagatorReport;
import dev.tidemark.v1.Receipt;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Consumer;

/** The one place that knows which gRPC status each outcome has. */
public final class Statuses {
  /**
   * A default client refuses trailers over 8 KiB, and they carry the text twice and the detail in
   * Base64.
   */
  private static final int MAX_RECEIPT_BYTES = 2400;

  private static final int MAX_TEXT_BYTES = 700;

  private Statuses() {}

  public static StatusRuntimeException of(Throwable failure) {
    Error error = Errors.describe(failure);
    return withDetail(code(error.getReason()), error.getMessage(), Any.pack(error));
  }

  /** Throws if the receipt is unsatisfied. */
  public static Receipt satisfied(Receipt receipt) {
    if (receipt.getOutcome() == Receipt.Outcome.UNSATISFIED) {
      throw withDetail(
          Status.Code.FAILED_PRECONDITION, receipt.getMessage(), Any.pack(fit(receipt)));
    }
    return receipt;
  }

  /** Removes the least useful parts of a receipt until a trailer can hold it. */
  private static Receipt fit(Receipt receipt) {
    List<Consumer<Receipt.Builder>> cuts =
        List.of(
            shorter -> shorter.setMessage(shorten(shorter.getMessage())),
            shorter -> shorter.getPropagatorsBuilderList().forEach(Statuses::dropTexts),
            Receipt.Builder::clearRevisions,
            shorter ->
                shorter
                    .clearPropagators()
                    .addAllPropagators(
                        receipt.getPropagatorsList().stream()
                            .filter(line -> !line.getPassed())
                            .limit(12)
                            .map(line -> dropTexts(line.toBuilder()).build())
                            .toList()),
            Receipt.Builder::clearPolicies);
    Receipt fitted = receipt;
    for (int i = 0; i < cuts.size() && fitted.getSerializedSize() > MAX_RECEIPT_BYTES; i++) {
      Receipt.Builder shorter = fitted.toBuilder();
      cuts.get(i).accept(shorter);
      fitted = shorter.build();
    }
    return fitted;
  }

  private static PropagatorReport.Builder dropTexts(PropagatorReport.Builder line) {
    if (line.hasInTheWay()) {
      line.getInTheWayBuilder().clearStream().clearType().clearError();
    }
    return line.clearError();
  }

  /** Keeps both ends, since the last sentence says what to do. */
  private static String shorten(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    int tail = 100;
    return bytes.length <= MAX_TEXT_BYTES
        ? text
        : new String(bytes, 0, MAX_TEXT_BYTES - tail, StandardCharsets.UTF_8)
            + " ... "
            + new String(bytes, bytes.length - tail, tail, StandardCharsets.UTF_8);
  }

  private static StatusRuntimeException withDetail(Status.Code code, String message, Any detail) {
    return StatusProto.toStatusRuntimeException(
        com.google.rpc.Status.newBuilder()
            .setCode(code.value())
            .setMessage(shorten(message))
            .addDetails(detail)
            .build());
  }

  static Status.Code code(Reason reason) {
    return switch (reason) {
      case INVALID, LIMIT_EXCEEDED, DUPLICATE_ID, BAD_SCRIPT -> Status.Code.INVALID_ARGUMENT;
      case CONFLICT,
          PROPAGATOR_DOWN,
          DETACHED,
          CONDITION_FAILED,
          READ_OVERTAKEN,
          NOT_INTACT,
          CHANGED ->
          Status.Code.ABORTED;
      case PARTIAL_REPEAT -> Status.Code.ALREADY_EXISTS;
      case UNKNOWN_POLICY,
          UNKNOWN_PROPAGATOR,
          UNKNOWN_NODE,
          STREAM_DELETED,
          UNKNOWN_USER,
          UNKNOWN_LOG ->
          Status.Code.NOT_FOUND;
      case POSITION_PAST_HEAD, WRONG_LOG -> Status.Code.OUT_OF_RANGE;
      case WRONG_STATE, PROJECTION_BEHIND -> Status.Code.FAILED_PRECONDITION;
      case OVERLOADED, DISK_FULL, SPOOL_FULL -> Status.Code.RESOURCE_EXHAUSTED;
      case UNAUTHENTICATED -> Status.Code.UNAUTHENTICATED;
      case FORBIDDEN -> Status.Code.PERMISSION_DENIED;
      case DAMAGED -> Status.Code.DATA_LOSS;
      case UNAVAILABLE, ARCHIVE_UNAVAILABLE, REASON_UNSPECIFIED, UNRECOGNIZED ->
          Status.Code.UNAVAILABLE;
    };
  }
}
