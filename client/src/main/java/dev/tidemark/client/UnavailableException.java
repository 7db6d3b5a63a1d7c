package dev.tidemark.client;

/**
 * A call other than an append got no answer: its deadline passed, its thread was interrupted or the
 * client was closed. If it asked for a change, the change may or may not have happened.
 */
public final class UnavailableException extends TidemarkException {
  private static final long serialVersionUID = 1;

  UnavailableException(String message) {
    super(message, null);
  }
}
