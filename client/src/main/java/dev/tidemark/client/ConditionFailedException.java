package dev.tidemark.client;

import dev.tidemark.v1.Error;

/** An event matches the append's condition. Nothing is written: read again, and decide again. */
public final class ConditionFailedException extends RejectedException {
  private static final long serialVersionUID = 1;

  ConditionFailedException(Error error) {
    super(error);
  }

  /** The position of the first such event. */
  public long position() {
    return error().getPosition();
  }
}
