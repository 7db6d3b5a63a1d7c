package dev.tidemark.policy.catalog;

import static dev.tidemark.policy.catalog.RefusedException.changed;
import static dev.tidemark.policy.catalog.RefusedException.checkAtMost;
import static dev.tidemark.policy.catalog.RefusedException.invalid;
import static dev.tidemark.policy.catalog.RefusedException.wrongState;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Declaration;
import dev.tidemark.policy.proto.Propagator;
import java.util.function.Supplier;

/**
 * Keeps a put from undoing a newer one, by the version that it declares or by the definition that
 * it expects to find.
 */
final class DeclarationRules {
  private static final int MAX_FINGERPRINT_BYTES = 64;

  private DeclarationRules() {}

  /**
   * {@code made} gives the catalog with the change, and is not called for a put that is to do
   * nothing.
   */
  static Catalog apply(Catalog catalog, Change change, Supplier<Catalog> made) {
    return switch (change.getKindCase()) {
      case PUT_POLICY -> put(catalog, "policy", change.getPutPolicy().getName(), change, made);
      case PUT_PROPAGATOR ->
          put(catalog, "propagator", change.getPutPropagator().getName(), change, made);
      case DELETE_POLICY ->
          made.get().toBuilder().removeDeclarations("policy " + change.getDeletePolicy()).build();
      case DELETE_PROPAGATOR ->
          made.get().toBuilder()
              .removeDeclarations("propagator " + change.getDeletePropagator())
              .build();
      default -> made.get();
    };
  }

  private static void checkExpected(Catalog catalog, String name, Change change) {
    Change.Expected expected = change.getExpected();
    boolean isPolicy = change.hasPutPolicy();
    String kind = isPolicy ? "policy" : "projection";
    Propagator entry = catalog.getPropagatorsOrDefault(name, Propagator.getDefaultInstance());
    if (expected.hasNothing()) {
      if (isPolicy ? catalog.containsPolicies(name) : catalog.containsPropagators(name)) {
        throw changed(
            isPolicy ? kind : DefinitionRules.kindOf(entry),
            name,
            "exists already, and was left as it is");
      }
    } else if (isPolicy ? !catalog.containsPolicies(name) : !entry.hasProjection()) {
      throw changed(kind, name, "has been deleted since it was read, and was not put back");
    } else if (isPolicy
        ? !catalog.getPoliciesOrThrow(name).equals(expected.getPolicy())
        : !wasPutLast(entry, expected.getProjection())) {
      throw changed(kind, name, "has been changed since it was read, and was left as it is");
    }
  }

  private static boolean wasPutLast(Propagator entry, Change.PutPropagator put) {
    Propagator latest = entry.hasNext() ? entry.getNext() : entry;
    return latest.getProjection().getSource().equals(put.getProjection().getSource())
        && latest.getProjection().getDialect() == put.getProjection().getDialect()
        && latest.getParkOnError() == put.getParkOnError()
        && entry.getNoPersonalData() == put.getNoPersonalData();
  }

  private static Catalog put(
      Catalog catalog, String kind, String name, Change change, Supplier<Catalog> made) {
    if (change.hasExpected()) {
      checkExpected(catalog, name, change);
    }
    if (!change.hasDeclaration()) {
      return made.get();
    }
    Declaration given = change.getDeclaration();
    if (given.getVersion() < 1) {
      throw invalid("version", "a version must be 1 or more, but is " + given.getVersion());
    }
    checkAtMost(
        "fingerprint",
        "the size of the fingerprint in bytes",
        given.getFingerprintBytes().size(),
        MAX_FINGERPRINT_BYTES);
    String key = kind + " " + name;
    Declaration last = catalog.getDeclarationsOrDefault(key, Declaration.getDefaultInstance());
    if (given.getVersion() > last.getVersion()) {
      return made.get().toBuilder().putDeclarations(key, given).build();
    } else if (given.getVersion() == last.getVersion()
        && !given.getFingerprint().equals(last.getFingerprint())) {
      throw wrongState(
          name,
          "version %d of \"%s\" has been declared with another definition: raise its version"
              .formatted(given.getVersion(), name));
    }
    return catalog;
  }
}
