package dev.tidemark.server.http.resource;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Receipt;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;

/** The bodies of receipts and failures, each with a message for a person if it is no success. */
final class Outcomes {
  private Outcomes() {}

  static JsonObject of(Receipt receipt) {
    JsonObject json = OutcomeJson.of(receipt);
    return receipt.getOutcome() == Receipt.Outcome.UNSATISFIED
        ? json.put("message", receipt.getMessage())
        : json;
  }

  static JsonObject withRows(Receipt receipt) {
    return OutcomeJson.withRows(of(receipt), receipt);
  }

  /** The receipt of an unsatisfied policy, or else the error. */
  static JsonObject of(StatusRuntimeException failure) throws InvalidProtocolBufferException {
    var status = StatusProto.fromStatusAndTrailers(failure.getStatus(), failure.getTrailers());
    for (Any detail : status.getDetailsList()) {
      if (detail.is(Receipt.class)) {
        return of(detail.unpack(Receipt.class));
      } else if (detail.is(Error.class)) {
        Error error = detail.unpack(Error.class);
        var json = new JsonObject().put("message", error.getMessage());
        if (error.getReason() == Error.Reason.UNKNOWN_LOG) {
          json.put("outcome", "rejected");
        }
        return OutcomeJson.withError(json, error);
      }
    }
    return new JsonObject().put("message", String.valueOf(failure.getMessage()));
  }
}
