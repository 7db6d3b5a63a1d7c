package dev.tidemark.server.http.exchange;

/** Ends a request with a status, and a message for a person. */
public final class HttpFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  public final int status;

  public HttpFailure(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }
}
