package dev.tidemark.client;

import org.jspecify.annotations.Nullable;

/** A call that did not succeed. The subclass says what is known, and the message says why. */
public abstract class TidemarkException extends RuntimeException {
  private static final long serialVersionUID = 1;

  TidemarkException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
