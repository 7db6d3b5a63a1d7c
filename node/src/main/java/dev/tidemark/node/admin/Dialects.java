package dev.tidemark.node.admin;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.node.api.LevelCheck;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.v1.Dialect;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Chooses the dialect in which a source that is put will run. */
final class Dialects {
  private Dialects() {}

  /**
   * What a put of this source would store. Until every node has dialects, a source that names none
   * gets the first.
   */
  static CompletableFuture<Projection> choose(
      LevelCheck levels,
      Ledger ledger,
      String name,
      String source,
      Dialect asked,
      long deadlineNanos) {
    return levels
        .reaches(FeatureLevel.DIALECTS, deadlineNanos)
        .thenApply(
            hasDialects ->
                definitionOf(
                    ledger.catalog().getPropagatorsOrDefault(name, Propagator.getDefaultInstance()),
                    source,
                    asked,
                    hasDialects ? Projection.Dialect.TIDEMARK : Projection.Dialect.FIRST));
  }

  /**
   * The definition to check and store. If the projection has that source in that dialect already,
   * it is the stored one, so that a put which changes nothing keeps its time zone data too.
   *
   * @param asked may be unspecified
   * @param usual for a source that is new to the projection and cannot keep the projection's
   *     dialect
   */
  static Projection definitionOf(
      Propagator entry, String source, Dialect asked, Projection.Dialect usual) {
    List<Projection> versions =
        Stream.of(entry.getNext(), entry)
            .filter(Propagator::hasProjection)
            .map(Propagator::getProjection)
            .toList();
    Projection.Dialect given = asked == Dialect.DIALECT_UNSPECIFIED ? null : stored(asked);
    for (Projection version : versions) {
      if (version.getSource().equals(source) && (given == null || given == version.getDialect())) {
        return version;
      }
    }
    boolean keeps = !versions.isEmpty() && versions.get(0).getDialect() != Projection.Dialect.FIRST;
    return Projection.newBuilder()
        .setSource(source)
        .setDialect(given != null ? given : keeps ? versions.get(0).getDialect() : usual)
        .build();
  }

  static Projection.Dialect stored(Dialect dialect) {
    return switch (dialect) {
      case FIRST -> Projection.Dialect.FIRST;
      case TIDEMARK, DIALECT_UNSPECIFIED -> Projection.Dialect.TIDEMARK;
      case KURRENTDB -> Projection.Dialect.KURRENTDB;
      case UNRECOGNIZED ->
          throw InvalidInputException.invalid("dialect", "this release has no such dialect");
    };
  }

  static Dialect shown(Projection.Dialect dialect) {
    return Dialect.valueOf(dialect.name());
  }
}
