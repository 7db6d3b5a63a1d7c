package dev.tidemark.kurrent;

import dev.tidemark.v1.Receipt;

/** A write that stands, although its policy was not met. */
final class Unsatisfied extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Receipt receipt;

  Unsatisfied(Receipt receipt) {
    super(receipt.getMessage(), null, false, false);
    this.receipt = receipt;
  }

  Receipt receipt() {
    return receipt;
  }
}
