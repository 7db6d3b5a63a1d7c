package dev.tidemark.client;

import dev.tidemark.v1.Receipt;

/**
 * The append <b>is written</b>, but its policy was not met. Do not redo it with new ids: go on
 * waiting with {@link TidemarkClient#await}.
 */
public final class UnsatisfiedException extends TidemarkException {
  private static final long serialVersionUID = 1;
  private final Receipt receipt;

  UnsatisfiedException(Receipt receipt) {
    super(receipt.getMessage(), null);
    this.receipt = receipt;
  }

  /** The append's position, and where each propagator stood. */
  public Receipt receipt() {
    return receipt;
  }
}
