package dev.tidemark.client;

/** The append may or may not be written. Repeating {@link #append()} is safe, and finds out. */
public final class UnknownOutcomeException extends TidemarkException {
  private static final long serialVersionUID = 1;
  private final Append append;

  UnknownOutcomeException(Append append, String why) {
    super(why + ". The outcome is unknown: repeat the append with the same ids.", null);
    this.append = append;
  }

  /** The append, with its event ids. */
  public Append append() {
    return append;
  }
}
