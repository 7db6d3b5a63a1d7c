package dev.tidemark.client.internal.subscription;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RowNamesTest {
  /** Databases hold these names, so they can never change. */
  @Test
  void namesAreFixedAndFitTheirColumn() {
    assertThat(RowNames.of("default", "orders")).isEqualTo("orders");
    assertThat(RowNames.of("acme", "orders")).isEqualTo("acme/orders");
    assertThat(RowNames.of("a".repeat(64), "b".repeat(64)))
        .isEqualTo("a".repeat(14) + "~ffe054fe7ae0cb6d/" + "b".repeat(15) + "~a0fab1377f49a759")
        .hasSize(64);
  }
}
