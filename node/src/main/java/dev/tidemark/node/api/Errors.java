package dev.tidemark.node.api;

import dev.tidemark.cluster.FeatureLevelException;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.OverloadedException;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.log.segment.ArchiveUnavailableException;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.projections.js.BadScriptException;
import dev.tidemark.projections.query.ProjectionBehindException;
import dev.tidemark.projections.query.WatchEndedException;
import dev.tidemark.runtime.Futures;
import dev.tidemark.subscriptions.delivery.SubscriptionException;
import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Error.Reason;
import java.nio.file.FileSystemException;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns every module's refusals and failures into the API's typed error. */
public final class Errors {
  private static final Logger LOG = LoggerFactory.getLogger(Errors.class);
  private static final com.google.protobuf.Duration RETRY_AFTER =
      ApiMessages.duration(TimeUnit.MILLISECONDS.toNanos(100));

  /** An error travels in a gRPC trailer, which is small, and may quote what the caller sent. */
  private static final int MAX_TEXT_CHARS = 600;

  private Errors() {}

  public static Error.Builder error(Reason reason, @Nullable String message) {
    var error = Error.newBuilder().setReason(reason).setMessage(cut(String.valueOf(message)));
    return reason == Reason.OVERLOADED ? error.setRetryAfter(RETRY_AFTER) : error;
  }

  public static String cut(String text) {
    return text.codePointCount(0, text.length()) <= MAX_TEXT_CHARS
        ? text
        : text.substring(0, text.offsetByCodePoints(0, MAX_TEXT_CHARS)) + "...";
  }

  public static ApiException invalid(String field, @Nullable String message) {
    return new ApiException(error(Reason.INVALID, message).setName(field));
  }

  public static ApiException unknownLog(String name) {
    return new ApiException(
        error(Reason.UNKNOWN_LOG, "there is no log \"" + name + '"').setName(cut(name)));
  }

  public static ApiException unknownPolicy(String name) {
    return new ApiException(
        error(Reason.UNKNOWN_POLICY, "there is no policy named \"" + name + "\"")
            .setName(cut(name)));
  }

  public static ApiException unknownPropagator(String kind, String name) {
    return new ApiException(
        error(Reason.UNKNOWN_PROPAGATOR, "there is no " + kind + " named \"" + name + "\"")
            .setName(cut(name)));
  }

  public static ApiException pastHead(long position, long head) {
    return new ApiException(
        error(
                Reason.POSITION_PAST_HEAD,
                "position " + position + " is past the head of the log, which is " + head)
            .setPosition(position)
            .setHead(head));
  }

  public static Error.Builder of(Refusal refusal) {
    return error(Reason.valueOf(refusal.kind().name()), refusal.message())
        .setName(cut(refusal.name()))
        .setLimit(refusal.limit());
  }

  public static ApiException of(AppendResult.Conflict conflict) {
    var detail =
        Conflict.newBuilder()
            .setStream(conflict.stream())
            .setExpected(ApiMessages.expectation(conflict.expected()));
    boolean exists = conflict.actualRevision() >= 0;
    if (exists) {
      detail.setActualRevision(conflict.actualRevision());
    }
    String expected =
        detail.getExpected().hasRevision()
            ? "revision " + detail.getExpected().getRevision()
            : detail.getExpected().getExists() ? "it to exist" : "no stream";
    String found = exists ? "revision " + conflict.actualRevision() : "no stream";
    return new ApiException(
        error(
                Reason.CONFLICT,
                "conflict on stream \""
                    + conflict.stream()
                    + "\": expected "
                    + expected
                    + ", found "
                    + found
                    + ". Nothing was written.")
            .setName(conflict.stream())
            .setConflict(detail));
  }

  public static ApiException of(AppendResult.Deleted deleted) {
    String state =
        deleted.tombstoned() ? "is deleted for good" : "is deleted, and was expected to exist";
    return new ApiException(
        error(Reason.STREAM_DELETED, "stream \"" + deleted.stream() + "\" " + state)
            .setName(deleted.stream()));
  }

  /** The event is null if it can no longer be read. */
  public static ApiException of(AppendResult.Unmet unmet, @Nullable Event event) {
    String message =
        "the condition failed: the event at position %d (%s%s@%d) matches it. Nothing was written."
            .formatted(
                unmet.position(),
                event == null ? "" : event.body().type() + ", ",
                unmet.stream(),
                unmet.revision());
    return new ApiException(
        error(Reason.CONDITION_FAILED, message)
            .setPosition(unmet.position())
            .setName(unmet.stream())
            .setEventId(event == null ? "" : event.body().id().toString()));
  }

  public static ApiException notIntact() {
    return new ApiException(
        error(
            Reason.NOT_INTACT,
            "events behind the caller's state may have been deleted or erased since it was loaded: load it again. Nothing was written."));
  }

  public static ApiException of(AppendResult.TooMuchToErase excess) {
    String message =
        "that tag is on more than %d %s, which is the limit of one erasure. Nothing was erased: use narrower tags, or erase the streams"
            .formatted(excess.limit(), excess.what());
    return new ApiException(error(Reason.LIMIT_EXCEEDED, message).setLimit(excess.limit()));
  }

  public static ApiException of(AppendResult.NameTaken taken) {
    return new ApiException(
        error(
                Reason.WRONG_STATE,
                "schedule \""
                    + taken.name()
                    + "\" is pending for another stream: cancel it first, or choose another name. Nothing was written.")
            .setName(taken.name()));
  }

  public static ApiException of(AppendResult.PartialRepeat repeat) {
    return new ApiException(
        error(
                Reason.PARTIAL_REPEAT,
                "event "
                    + repeat.eventId()
                    + " is already in stream \""
                    + repeat.stream()
                    + "\", from an append with other events or expectations. Nothing was written.")
            .setName(repeat.stream())
            .setEventId(repeat.eventId().toString()));
  }

  /** An unexpected exception becomes UNAVAILABLE, which says nothing about what was written. */
  public static Error describe(Throwable thrown) {
    Throwable failure = Futures.cause(thrown);
    String message = failure.getMessage();
    if (failure instanceof FeatureLevelException) {
      return error(Reason.WRONG_STATE, message).build();
    } else if (failure instanceof ApiException e) {
      return e.error();
    } else if (failure instanceof NodeUnavailableException) {
      return error(Reason.UNAVAILABLE, message).build();
    } else if (failure instanceof OverloadedException
        || failure instanceof RejectedExecutionException) {
      return error(
              Reason.OVERLOADED,
              failure instanceof OverloadedException
                  ? "the server is overloaded: " + message
                  : "the server is overloaded or stopping")
          .setProvisional(true)
          .build();
    } else if (failure instanceof InvalidInputException e) {
      return error(Reason.valueOf(e.kind().name()), message)
          .setName(cut(e.name()))
          .setLimit(e.limit())
          .setEventId(Objects.toString(e.eventId(), ""))
          .build();
    } else if (failure instanceof DamagedRecordException e) {
      return error(Reason.DAMAGED, message)
          .setName(e.file().toString())
          .setPosition(e.position())
          .build();
    } else if (failure instanceof ArchiveUnavailableException e) {
      return error(Reason.ARCHIVE_UNAVAILABLE, message).setPosition(e.position()).build();
    } else if (failure instanceof SpoolFullException e) {
      return error(Reason.SPOOL_FULL, message)
          .setLimit(e.limitBytes())
          .setProvisional(true)
          .build();
    } else if (failure instanceof RemovedException e) {
      return error(Reason.READ_OVERTAKEN, message + " since the read began: read again")
          .setPosition(e.position())
          .build();
    } else if (failure instanceof BadScriptException e) {
      return error(Reason.BAD_SCRIPT, message).setLine(e.line()).build();
    } else if (failure instanceof ProjectionBehindException e) {
      return error(Reason.PROJECTION_BEHIND, message)
          .setHalted(e.isHalted())
          .setName(e.name())
          .setPosition(e.position())
          .build();
    } else if (failure instanceof WatchEndedException) {
      return error(Reason.DETACHED, message).build();
    } else if (failure instanceof SubscriptionException e) {
      return error(
              e.kind() == SubscriptionException.Kind.CLOSED
                  ? Reason.UNAVAILABLE
                  : Reason.valueOf(e.kind().name()),
              message)
          .setName(cut(e.name()))
          .setPosition(e.timedOutPosition())
          .setHandlerTimedOut(e.timedOutPosition() != 0)
          .build();
    }
    LOG.error("A call failed unexpectedly", failure);
    return error(Reason.UNAVAILABLE, "the server failed: " + failure).build();
  }

  /**
   * The exception's message. For a file exception, whose message is only a path, it adds the type.
   */
  public static String reason(Exception e) {
    return e instanceof FileSystemException || e.getMessage() == null
        ? e.toString()
        : e.getMessage();
  }
}
