package dev.tidemark.server.http;

/** Ends a request with a status, and a message for a person. */
final class HttpFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  final int status;

  HttpFailure(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }
}
