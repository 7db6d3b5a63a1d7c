package dev.tidemark.client;

import dev.tidemark.v1.Error;

/** The call was refused, and changed nothing. */
public class RejectedException extends TidemarkException {
  private static final long serialVersionUID = 1;
  private final Error error;

  RejectedException(Error error) {
    super(error.getMessage(), null);
    this.error = error;
  }

  static RejectedException of(Error error) {
    return switch (error.getReason()) {
      case CONFLICT -> new ConflictException(error);
      case CONDITION_FAILED -> new ConditionFailedException(error);
      default -> new RejectedException(error);
    };
  }

  /** The kind of refusal. Unspecified if it came from something between client and server. */
  public final Error.Reason reason() {
    return error.getReason();
  }

  /** The refusal's facts, such as the limit or the unknown name. */
  public final Error error() {
    return error;
  }
}
