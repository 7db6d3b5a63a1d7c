package dev.tidemark.kurrent.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.runtime.Futures;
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
 * Builds errors as version 1 of KurrentDB's protocol reports them. The Node.js client recognises an
 * error by its {@code exception} trailer, the Java client by its code and trailers, and the Python
 * client by its code and parts of its text.
 */
public final class KurrentErrors {
  private KurrentErrors() {}

  public static StatusRuntimeException of(Throwable thrown) {
    Throwable failure = Futures.cause(thrown);
    if (failure instanceof NativeCallException refused) {
      return of(refused.code(), refused.error());
    } else if (failure instanceof UnsatisfiedPolicyException unsatisfied) {
      return of(unsatisfied.receipt());
    } else if (failure instanceof TooLargeException large) {
      return of(large);
    } else if (failure instanceof StatusRuntimeException status) {
      return status.getStatus().getCode() == Status.Code.PERMISSION_DENIED
          ? withTrailers(
              Status.PERMISSION_DENIED, status.getStatus().getDescription(), "access-denied")
          : status;
    }
    return Status.UNKNOWN.withDescription("the server failed: " + failure).asRuntimeException();
  }

  private static StatusRuntimeException of(Status.Code code, Error error) {
    String text = error.getMessage();
    if (code == Status.Code.PERMISSION_DENIED) {
      return withTrailers(Status.PERMISSION_DENIED, text, "access-denied");
    }
    return switch (error.getReason()) {
      case CONFLICT -> of(error.getConflict());
      case STREAM_DELETED ->
          withTrailers(
              Status.FAILED_PRECONDITION,
              "Event stream '" + error.getName() + "' is deleted.",
              "stream-deleted",
              "stream-name",
              error.getName());
      // ABORTED would be taken for a timeout, and NOT_FOUND for a missing stream.
      case PROPAGATOR_DOWN -> withTrailers(Status.FAILED_PRECONDITION, text, "policy-rejected");
      case UNKNOWN_POLICY -> withTrailers(Status.INVALID_ARGUMENT, text, "unknown-policy");
      case OVERLOADED -> Status.UNAVAILABLE.withDescription(text).asRuntimeException();
      default -> code.toStatus().withDescription(text).asRuntimeException();
    };
  }

  private static StatusRuntimeException of(Conflict conflict) {
    long expected = ExpectedRevision.of(conflict.getExpected());
    long actual = ExpectedRevision.actual(conflict);
    return withTrailers(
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
    return withTrailers(
        Status.FAILED_PRECONDITION,
        receipt.getMessage(),
        "policy-unsatisfied",
        "tidemark-position",
        receipt.getPosition(),
        "tidemark-revision",
        receipt.getRevisionsList().stream().map(String::valueOf).collect(Collectors.joining(",")));
  }

  private static StatusRuntimeException of(TooLargeException large) {
    return large.isOneEvent()
        ? withTrailers(
            Status.INVALID_ARGUMENT,
            large.getMessage(),
            "maximum-append-event-size-exceeded",
            "event-id",
            large.eventId,
            "proposed-append-event-size",
            large.sizeBytes,
            "maximum-append-event-size",
            large.limitBytes)
        : withTrailers(
            Status.INVALID_ARGUMENT,
            large.getMessage(),
            "maximum-append-size-exceeded",
            "maximum-append-size",
            large.limitBytes);
  }

  /**
   * Uses UNAVAILABLE where KurrentDB uses NOT_FOUND. After NOT_FOUND from a persistent
   * subscription, the Java client stays with the follower for ever. After UNAVAILABLE it looks for
   * the leader again. The Python client knows the error only by NOT_FOUND.
   */
  public static StatusRuntimeException notLeader(NodeAddress leader, boolean python) {
    return withTrailers(
        python ? Status.NOT_FOUND : Status.UNAVAILABLE,
        "Leader info available",
        "not-leader",
        "leader-endpoint-host",
        leader.host(),
        "leader-endpoint-port",
        leader.port());
  }

  public static StatusRuntimeException invalid(String text) {
    return Status.INVALID_ARGUMENT.withDescription(text).asRuntimeException();
  }

  public static StatusRuntimeException unsupported(String what) {
    return Status.UNIMPLEMENTED
        .withDescription("Tidemark does not support " + what + ".")
        .asRuntimeException();
  }

  /** {@code more} holds the trailers other than {@code exception}, as names and values in turn. */
  public static StatusRuntimeException withTrailers(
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

  public static Metadata.Key<String> key(String name) {
    return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
  }

  /** For a stage that handles some failures and passes on the rest. */
  public static CompletionException passOn(Throwable failure) {
    return new CompletionException(Futures.cause(failure));
  }
}
