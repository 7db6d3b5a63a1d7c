package dev.tidemark.node.admin;

import dev.tidemark.node.api.CatalogMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.catalog.CatalogChanges.ChangeResult;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.Projection;

/** Turns a put's {@code create_only} and {@code expected} into what the catalog's rules check. */
final class PutConditions {
  private PutConditions() {}

  static void addTo(Change.Builder change, Policy put) {
    if (put.hasExpected()) {
      check(put.getCreateOnly(), put.getName(), put.getExpected().getName());
      Policy expected = put.getExpected().toBuilder().setName(put.getName()).build();
      change.getExpectedBuilder().setPolicy(CatalogMessages.policy(expected));
    } else if (put.getCreateOnly()) {
      change.getExpectedBuilder().setNothing(true);
    }
  }

  static void addTo(Change.Builder change, Projection put) {
    if (put.hasExpected()) {
      Projection expected = put.getExpected();
      check(put.getCreateOnly(), put.getName(), expected.getName());
      var stored =
          CatalogMessages.put(put.getName(), expected.getOnError())
              .setNoPersonalData(expected.getNoPersonalData());
      stored
          .getProjectionBuilder()
          .setSource(expected.getSource())
          .setDialect(Dialects.stored(expected.getDialect()));
      change.getExpectedBuilder().setProjection(stored);
    } else if (put.getCreateOnly()) {
      change.getExpectedBuilder().setNothing(true);
    }
  }

  private static void check(boolean createOnly, String name, String expectedName) {
    if (createOnly) {
      throw Errors.invalid("expected", "create_only and expected exclude each other");
    } else if (!expectedName.isEmpty() && !expectedName.equals(name)) {
      throw Errors.invalid("expected", "the expected definition has another name than the put");
    }
  }

  /** Whether the catalog is already as the put would leave it. */
  static boolean isInEffect(Change put, Catalog catalog, long head) {
    ChangeResult again =
        CatalogChanges.apply(catalog, put.toBuilder().clearExpected().build(), head, 0);
    return again.refusal() == null && again.catalog().getVersion() == catalog.getVersion();
  }
}
