package dev.tidemark.client.internal.transport;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.internal.ApiAccess;
import dev.tidemark.client.internal.Durations;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Receipt;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.shaded.io.netty.channel.ConnectTimeoutException;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslHandshakeTimeoutException;
import io.grpc.protobuf.StatusProto;
import java.net.NoRouteToHostException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Why one attempt ended. A bare gRPC status is given the {@link Error} that means the same, so the
 * rest of the client knows no status codes.
 *
 * @param refusedConnection the connection failed outright, and did not just time out
 */
public record AttemptFailure(
    Error error, @Nullable Receipt unsatisfied, boolean refusedConnection) {
  private static final long MIN_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  public static AttemptFailure unavailable(String message) {
    return of(Error.newBuilder().setReason(Error.Reason.UNAVAILABLE).setMessage(message).build());
  }

  public static AttemptFailure of(Error error) {
    return new AttemptFailure(error, null, false);
  }

  static AttemptFailure of(String address, Status status, Metadata trailers) {
    try {
      for (Any detail : StatusProto.fromStatusAndTrailers(status, trailers).getDetailsList()) {
        if (detail.getTypeUrl().endsWith("/tidemark.v1.Error")) {
          return of(Error.parseFrom(detail.getValue()));
        }
        if (detail.getTypeUrl().endsWith("/tidemark.v1.Receipt")) {
          return new AttemptFailure(
              Error.getDefaultInstance(), Receipt.parseFrom(detail.getValue()), false);
        }
      }
    } catch (InvalidProtocolBufferException | IllegalArgumentException garbled) {
      return unavailable(address + ": unreadable error details: " + garbled.getMessage());
    }
    String message = address + ": " + describe(status);
    return switch (status.getCode()) {
      case UNAVAILABLE, INTERNAL, UNKNOWN ->
          new AttemptFailure(unavailable(message).error, null, !wentUnanswered(status.getCause()));
      case UNIMPLEMENTED ->
          of(
              Error.newBuilder()
                  .setMessage(
                      message
                          + ". That node's release lacks this feature: upgrade every node, so that the feature level rises")
                  .setProvisional(true)
                  .build());
      case CANCELLED, DEADLINE_EXCEEDED -> unavailable(message);
      default -> of(Error.newBuilder().setMessage(message).setProvisional(true).build());
    };
  }

  private static boolean wentUnanswered(@Nullable Throwable cause) {
    return cause instanceof ConnectTimeoutException
        || cause instanceof SslHandshakeTimeoutException
        || cause instanceof NoRouteToHostException;
  }

  private static String describe(Status status) {
    Throwable cause = status.getCause();
    while (cause != null && cause.getCause() != null) {
      cause = cause.getCause();
    }
    if (cause != null && cause.getMessage() != null) {
      return cause.getMessage();
    }
    String description = status.getDescription();
    return description == null ? status.getCode().name() : description;
  }

  /** The attempt's outcome is unknown, and another node may be able to answer. */
  public boolean isUnknown() {
    return error.getReason() == Error.Reason.UNAVAILABLE;
  }

  /** The node has another log than the one that the call named. */
  boolean isFromAnotherCluster() {
    return isUnknown() && error.getName().equals("log_id");
  }

  public boolean isOverloaded() {
    return error.getReason() == Error.Reason.OVERLOADED;
  }

  /** The call's credentials were refused before any of its requests was read. */
  public boolean areCredentialsRefused() {
    return error.getReason() == Error.Reason.UNAUTHENTICATED
        && error.getName().equals("credentials");
  }

  /** The call was refused as a whole, before any of its requests was read. */
  public boolean wasRefusedUnread() {
    return areCredentialsRefused()
        || error.getReason() == Error.Reason.UNKNOWN_LOG
        || error.getReason() == Error.Reason.FORBIDDEN;
  }

  /**
   * Whether another attempt may succeed. That includes a call that the server ended because its
   * user's definition changed, since a repeat is authenticated anew.
   */
  public boolean isWorthRepeating() {
    return (error.getReason() == Error.Reason.UNAUTHENTICATED && !areCredentialsRefused())
        || isUnknown()
        || isOverloaded();
  }

  public long retryDelayNanos(int failures) {
    return isOverloaded() && error.hasRetryAfter()
        ? Math.max(MIN_RETRY_NANOS, Durations.toNanos(error.getRetryAfter()))
        : IoThread.backoffNanos(failures);
  }

  public String message() {
    return error.getMessage();
  }

  /** What to throw when this was the last attempt of a call other than an append. */
  public TidemarkException toException(ApiAccess api) {
    if (unsatisfied != null) {
      return api.unsatisfied(unsatisfied);
    }
    return isUnknown() ? api.unavailable(message()) : api.rejected(error);
  }
}
