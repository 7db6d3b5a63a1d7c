package dev.tidemark.cluster;

/** Too much is waiting to be committed. This attempt wrote nothing. */
public final class OverloadedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public OverloadedException(String message) {
    super(message, null, false, false);
  }
}
