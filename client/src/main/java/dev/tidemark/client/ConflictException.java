package dev.tidemark.client;

import dev.tidemark.v1.Error;
import java.util.OptionalLong;

/** A stream was not as the append expected. Nothing is written: read it again, and decide again. */
public final class ConflictException extends RejectedException {
  private static final long serialVersionUID = 1;

  ConflictException(Error error) {
    super(error);
  }

  /** The stream whose expectation failed. */
  public String stream() {
    return error().getConflict().getStream();
  }

  /** The revision of the stream's last event, or empty if it has none. */
  public OptionalLong actualRevision() {
    var conflict = error().getConflict();
    return conflict.hasActualRevision()
        ? OptionalLong.of(conflict.getActualRevision())
        : OptionalLong.empty();
  }
}
