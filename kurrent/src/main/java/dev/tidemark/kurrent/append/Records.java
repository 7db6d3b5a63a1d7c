package dev.tidemark.kurrent.append;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.JsonConversion;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.TooLargeException;
import dev.tidemark.runtime.Futures;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.StreamInfo;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import io.kurrentdb.protocol.v2.streams.AppendRecord;
import io.kurrentdb.protocol.v2.streams.SchemaFormat;
import io.kurrentdb.protocol.v2.streams.errors.AppendRecordSizeExceededErrorDetails;
import io.kurrentdb.protocol.v2.streams.errors.AppendTransactionSizeExceededErrorDetails;
import io.kurrentdb.protocol.v2.streams.errors.StreamDeletedErrorDetails;
import io.kurrentdb.protocol.v2.streams.errors.StreamTombstonedErrorDetails;

/** The records and typed errors that the appends of the protocol's version 2 share. */
final class Records {
  private Records() {}

  static NewEvent event(Caller caller, AppendRecord record) {
    SchemaFormat format = record.getSchema().getFormat();
    ObjectNode properties =
        JsonConversion.object(record.getPropertiesMap())
            .put("$schema.name", record.getSchema().getName())
            .put("$schema.format", name(format));
    if (record.getSchema().hasId()) {
      properties.put("$schema.id", record.getSchema().getId());
    }
    return EventConversion.proposed(
        record.hasRecordId() ? EventConversion.uuid(record.getRecordId()) : caller.newId(),
        record.getSchema().getName(),
        format == SchemaFormat.SCHEMA_FORMAT_JSON,
        ByteString.copyFromUtf8(properties.toString()),
        record.getData());
  }

  private static String name(SchemaFormat format) {
    return switch (format) {
      case SCHEMA_FORMAT_JSON -> "Json";
      case SCHEMA_FORMAT_PROTOBUF -> "Protobuf";
      case SCHEMA_FORMAT_AVRO -> "Avro";
      case SCHEMA_FORMAT_BYTES -> "Bytes";
      case SCHEMA_FORMAT_UNSPECIFIED, UNRECOGNIZED ->
          throw KurrentErrors.invalid("a record needs a schema format");
    };
  }

  /** Gives any other failure back as it is. */
  static Throwable explainSize(Throwable failure) {
    if (Futures.cause(failure) instanceof TooLargeException large) {
      String text = String.valueOf(large.getMessage());
      return large.isOneEvent()
          ? detailed(
              Status.Code.INVALID_ARGUMENT,
              text,
              AppendRecordSizeExceededErrorDetails.newBuilder()
                  .setStream(large.stream)
                  .setRecordId(large.eventId)
                  .setSize(large.sizeBytes)
                  .setMaxSize(large.limitBytes)
                  .build())
          : detailed(
              Status.Code.ABORTED,
              text,
              AppendTransactionSizeExceededErrorDetails.newBuilder()
                  .setSize(large.sizeBytes)
                  .setMaxSize(large.limitBytes)
                  .build());
    }
    return failure;
  }

  static StatusRuntimeException deleted(String stream, StreamInfo info) {
    return detailed(
        Status.Code.FAILED_PRECONDITION,
        "Event stream '" + stream + "' is deleted.",
        info.getState() == StreamInfo.State.TOMBSTONED
            ? StreamTombstonedErrorDetails.newBuilder().setStream(stream).build()
            : StreamDeletedErrorDetails.newBuilder().setStream(stream).build());
  }

  static StatusRuntimeException detailed(Status.Code code, String text, Message detail) {
    return StatusProto.toStatusRuntimeException(
        com.google.rpc.Status.newBuilder()
            .setCode(code.value())
            .setMessage(text)
            .addDetails(Any.pack(detail))
            .build());
  }
}
