package dev.tidemark.spring;

import dev.tidemark.app.NoTenantException;
import dev.tidemark.app.decider.CommandRejectedException;
import dev.tidemark.app.decider.ContentionException;
import dev.tidemark.app.decider.UnsatisfiedCommandException;
import dev.tidemark.app.event.UndecodableEventException;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.UnavailableException;
import dev.tidemark.client.UnknownOutcomeException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/**
 * Answers a web request whose command did not simply succeed. The field {@code written} says what
 * the caller must know. The server's own messages go to the log, since they name streams and
 * errors.
 */
@RestControllerAdvice
final class ProblemDetails {
  private static final System.Logger LOG = System.getLogger(ProblemDetails.class.getName());

  @ExceptionHandler
  ProblemDetail rejected(CommandRejectedException rejected) {
    return problem(HttpStatus.CONFLICT, "rejected", "no", String.valueOf(rejected.getMessage()));
  }

  /**
   * Its status is one of success, so that nothing on the way sends the command again as a new one.
   */
  @ExceptionHandler
  ProblemDetail unsatisfied(UnsatisfiedCommandException unsatisfied) {
    LOG.log(System.Logger.Level.WARNING, unsatisfied.getMessage());
    ProblemDetail problem =
        problem(
            HttpStatus.ACCEPTED,
            "unsatisfied",
            "yes",
            "The command is recorded, but reads may not show it yet.");
    problem.setProperty("position", unsatisfied.receipt().position());
    problem.setProperty("behind", unsatisfied.receipt().behind());
    return problem;
  }

  @ExceptionHandler
  ProblemDetail unknown(UnknownOutcomeException unknown) {
    LOG.log(System.Logger.Level.WARNING, unknown.getMessage());
    return problem(
        HttpStatus.SERVICE_UNAVAILABLE,
        "unknown",
        "maybe",
        "The command may be recorded. Repeat it with the same id.");
  }

  @ExceptionHandler({
    ContentionException.class,
    UnavailableException.class,
    RejectedException.class
  })
  ProblemDetail failed(RuntimeException failure) {
    LOG.log(System.Logger.Level.WARNING, failure.getMessage());
    HttpStatus status =
        failure instanceof RejectedException refusal
            ? statusOf(refusal)
            : HttpStatus.SERVICE_UNAVAILABLE;
    // A refusal wrote nothing. A call with no answer may have been a read after the command was
    // written.
    return problem(
        status,
        "failed",
        failure instanceof UnavailableException ? "maybe" : "no",
        status == HttpStatus.SERVICE_UNAVAILABLE
            ? "The event store cannot take the request now."
            : "The event store has refused the request.");
  }

  @ExceptionHandler
  ProblemDetail noTenant(NoTenantException missing) {
    LOG.log(System.Logger.Level.WARNING, missing.getMessage());
    return problem(HttpStatus.BAD_REQUEST, "failed", "no", "The request is for no known tenant.");
  }

  @ExceptionHandler
  ProblemDetail tenantNotReady(TenantNotReadyException notReady) {
    LOG.log(System.Logger.Level.WARNING, notReady.getMessage());
    return problem(HttpStatus.SERVICE_UNAVAILABLE, "failed", "no", "The tenant is not ready.");
  }

  @ExceptionHandler
  ProblemDetail undecodable(UndecodableEventException undecodable) {
    LOG.log(System.Logger.Level.ERROR, undecodable.getMessage());
    return problem(
        HttpStatus.INTERNAL_SERVER_ERROR, "failed", "no", "A stored event cannot be read.");
  }

  private static HttpStatus statusOf(RejectedException refusal) {
    return switch (refusal.reason()) {
      case OVERLOADED, DISK_FULL, PROPAGATOR_DOWN, PROJECTION_BEHIND, ARCHIVE_UNAVAILABLE ->
          HttpStatus.SERVICE_UNAVAILABLE;
      case INVALID, LIMIT_EXCEEDED -> HttpStatus.BAD_REQUEST;
      case STREAM_DELETED -> HttpStatus.GONE;
      case CONFLICT, CONDITION_FAILED, CHANGED -> HttpStatus.CONFLICT;
      default -> HttpStatus.INTERNAL_SERVER_ERROR;
    };
  }

  private static ProblemDetail problem(
      HttpStatus status, String outcome, String written, String detail) {
    ProblemDetail problem = ProblemDetail.forStatusAndDetail(status, detail);
    problem.setProperty("outcome", outcome);
    problem.setProperty("written", written);
    return problem;
  }
}
