package dev.tidemark.kurrent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Receipt;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Failures as version 1 of the protocol reports them. Node's client goes by the {@code exception}
 * trailer, Java's by the code and trailers, and Python's by the code and parts of the text.
 */
final class Failures {
  private Failures() {}

  static StatusRuntimeException of(Throwable thrown) {
    Throwable failure = cause(thrown);
    if (failure instanceof Refused refused) {
      return of(refused.code(), refused.error());
    } else if (failure instanceof Unsatisfied unsatisfied) {
      return of(unsatisfied.receipt());
    } else if (failure instanceof TooLarge large) {
      return of(large);
    } else if (failure instanceof StatusRuntimeException status) {
      return status.getStatus().getCode() == Status.Code.PERMISSION_DENIED
          ? named(Status.PERMISSION_DENIED, status.getStatus().getDescription(), "access-denied")
          : status;
    }
    return Status.UNKNOWN.withDescription("the server failed: " + failure).asRuntimeException();
  }

  private static StatusRuntimeException of(Status.Code code, Error error) {
    String text = error.getMessage();
    if (code == Status.Code.PERMISSION_DENIED) {
      return named(Status.PERMISSION_DENIED, text, "access-denied");
    }
    return switch (error.getReason()) {
      case CONFLICT -> of(error.getConflict());
      case STREAM_DELETED ->
          named(
              Status.FAILED_PRECONDITION,
              "Event stream '" + error.getName() + "' is deleted.",
              "stream-deleted",
              "stream-name",
              error.getName());
      // ABORTED would be taken for a timeout, and NOT_FOUND for a missing stream.
      case PROPAGATOR_DOWN -> named(Status.FAILED_PRECONDITION, text, "policy-rejected");
      case UNKNOWN_POLICY -> named(Status.INVALID_ARGUMENT, text, "unknown-policy");
      case OVERLOADED -> Status.UNAVAILABLE.withDescription(text).asRuntimeException();
      default -> code.toStatus().withDescription(text).asRuntimeException();
    };
  }

  private static StatusRuntimeException of(Conflict conflict) {
    long expected = Expected.of(conflict.getExpected());
    long actual = Expected.actual(conflict);
    return named(
        Status.FAILED_PRECONDITION,
        "Append failed due to WrongExpectedVersion. Stream: %s, Expected version: %d, Actual version: %d"
            .formatted(conflict.getStream(), expected, actual),
        "wrong-expected-version",
        "stream-name",
        conflict.getStream(),
        "expected-version",
        expected,
        "actual-version",
        actual);
  }

  private static StatusRuntimeException of(Receipt receipt) {
    return named(
        Status.FAILED_PRECONDITION,
        receipt.getMessage(),
        "policy-unsatisfied",
        "tidemark-position",
        receipt.getPosition(),
        "tidemark-revision",
        receipt.getRevisionsList().stream().map(String::valueOf).collect(Collectors.joining(",")));
  }

  private static StatusRuntimeException of(TooLarge large) {
    return large.isOneEvent()
        ? named(
            Status.INVALID_ARGUMENT,
            large.getMessage(),
            "maximum-append-event-size-exceeded",
            "event-id",
            large.eventId,
            "proposed-append-event-size",
            large.sizeBytes,
            "maximum-append-event-size",
            large.limitBytes)
        : named(
            Status.INVALID_ARGUMENT,
            large.getMessage(),
            "maximum-append-size-exceeded",
            "maximum-append-size",
            large.limitBytes);
  }

  /**
   * Not KurrentDB's NOT_FOUND: after that status from a persistent subscription, the Java client
   * stays with the follower for ever. After UNAVAILABLE it looks for the leader again.
   */
  static StatusRuntimeException notLeader(Address leader) {
    return named(
        Status.UNAVAILABLE,
        "Leader info available",
        "not-leader",
        "leader-endpoint-host",
        leader.host(),
        "leader-endpoint-port",
        leader.port());
  }

  static StatusRuntimeException invalid(String text) {
    return Status.INVALID_ARGUMENT.withDescription(text).asRuntimeException();
  }

  static StatusRuntimeException unsupported(String what) {
    return Status.UNIMPLEMENTED
        .withDescription("Tidemark does not support " + what + ".")
        .asRuntimeException();
  }

  /** {@code more} holds the other trailers: a name, its value, the next name. */
  static StatusRuntimeException named(
      Status status, @Nullable String text, String exception, Object... more) {
    var trailers = new Metadata();
    trailers.put(key("exception"), exception);
    for (int i = 0; i < more.length; i += 2) {
      trailers.put(key(more[i].toString()), ascii(more[i + 1].toString()));
    }
    return status.withDescription(text).asRuntimeException(trailers);
  }

  private static String ascii(String value) {
    var text = new StringBuilder();
    for (byte b : value.getBytes(UTF_8)) {
      text.append(b >= ' ' && b <= '~' ? String.valueOf((char) b) : "%%%02X".formatted(b));
    }
    return text.toString();
  }

  static Metadata.Key<String> key(String name) {
    return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
  }

  static Throwable cause(Throwable failure) {
    return failure instanceof CompletionException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }

  /** For a stage that handles some failures and passes on the rest. */
  static CompletionException passOn(Throwable failure) {
    return new CompletionException(cause(failure));
  }
}
