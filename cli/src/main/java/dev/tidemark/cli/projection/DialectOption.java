package dev.tidemark.cli.projection;

import dev.tidemark.policy.proto.Projection;
import dev.tidemark.v1.Dialect;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag that names the rules by which a source is run. */
final class DialectOption {
  enum Name {
    TIDEMARK,
    KURRENTDB,
    FIRST
  }

  @Option(
      names = "--dialect",
      paramLabel = "tidemark|kurrentdb|first",
      description =
          "The rules to run the source by. Default: tidemark, but a put keeps those that the projection has.")
  @Nullable Name name;

  Dialect forPut() {
    return name == null ? Dialect.DIALECT_UNSPECIFIED : Dialect.valueOf(name.name());
  }

  Projection forTrial(String source) {
    return Projection.newBuilder()
        .setSource(source)
        .setDialect(
            name == null ? Projection.Dialect.TIDEMARK : Projection.Dialect.valueOf(name.name()))
        .build();
  }
}
