package dev.tidemark.node.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.ZoneOffsets;
import dev.tidemark.v1.Dialect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DialectsTest {
  @ParameterizedTest
  @CsvSource({
    "FIRST,     same,  DIALECT_UNSPECIFIED, FIRST",
    "FIRST,     other, DIALECT_UNSPECIFIED, TIDEMARK",
    "FIRST,     same,  KURRENTDB,           KURRENTDB",
    "KURRENTDB, other, DIALECT_UNSPECIFIED, KURRENTDB",
    "KURRENTDB, other, FIRST,               FIRST",
  })
  void aPutKeepsTheDialectExceptThatANewSourceLeavesTheFirst(
      Projection.Dialect has, String source, Dialect asked, Projection.Dialect gets) {
    Propagator entry =
        Propagator.newBuilder()
            .setProjection(Projection.newBuilder().setSource("same").setDialect(has))
            .build();

    assertThat(Dialects.definitionOf(entry, source, asked, Projection.Dialect.TIDEMARK))
        .isEqualTo(Projection.newBuilder().setSource(source).setDialect(gets).build());
  }

  @Test
  void theServingSourceKeepsItsDefinitionWhileAnotherBuilds() {
    Projection serving =
        Projection.newBuilder()
            .setSource("old")
            .setZone(ZoneOffsets.newBuilder().addOffsets(60))
            .build();
    Propagator entry =
        Propagator.newBuilder()
            .setProjection(serving)
            .setNext(
                Propagator.newBuilder()
                    .setProjection(
                        Projection.newBuilder()
                            .setSource("new")
                            .setDialect(Projection.Dialect.TIDEMARK)))
            .build();

    assertThat(
            Dialects.definitionOf(
                entry, "old", Dialect.DIALECT_UNSPECIFIED, Projection.Dialect.TIDEMARK))
        .isEqualTo(serving);
  }
}
