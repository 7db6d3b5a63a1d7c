package dev.tidemark.cluster.peer;

/** Nobody answered, or the node that did is not the leader. A write may still have happened. */
public final class UnavailableException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UnavailableException(String message) {
    super(message, null, false, false);
  }
}
