package dev.tidemark.server.cli;

/** A failure on this side of the connection, whose message is all that a person needs. */
final class CommandFailedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  CommandFailedException(String message) {
    super(message);
  }
}
