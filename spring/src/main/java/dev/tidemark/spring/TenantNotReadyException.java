package dev.tidemark.spring;

/** The declarations do not run in a tenant's log yet, so a call for it was not made. */
final class TenantNotReadyException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  TenantNotReadyException(String log, String why, Throwable cause) {
    super("the declarations do not run in log \"" + log + "\": " + why, cause);
  }
}
