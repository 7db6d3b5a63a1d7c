package dev.tidemark.app;

/** A call needs the log of the current tenant, and there is none. The call was not made. */
public final class NoTenantException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  /** The message says why there is none. */
  public NoTenantException(String message) {
    super(message);
  }
}
