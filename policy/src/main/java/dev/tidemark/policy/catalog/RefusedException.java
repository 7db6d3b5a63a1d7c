package dev.tidemark.policy.catalog;

import dev.tidemark.policy.catalog.Refusal.Kind;
import java.util.regex.Pattern;

/** Carries a refusal out of the rules, to {@link CatalogChanges#apply} and no further. */
final class RefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]*");

  private final transient Refusal refusal;

  private RefusedException(Refusal refusal) {
    super(refusal.message(), null, false, false);
    this.refusal = refusal;
  }

  Refusal refusal() {
    return refusal;
  }

  static RefusedException invalid(String name, String message) {
    return new RefusedException(new Refusal(Kind.INVALID, name, message, 0));
  }

  static RefusedException wrongState(String name, String message) {
    return new RefusedException(new Refusal(Kind.WRONG_STATE, name, message, 0));
  }

  static RefusedException changed(String kind, String name, String how) {
    String message = "%s \"%s\" %s".formatted(kind, shown(name), how);
    return new RefusedException(new Refusal(Kind.CHANGED, shown(name), message, 0));
  }

  static RefusedException unknownPolicy(String name) {
    String shown = shown(name);
    return new RefusedException(
        new Refusal(Kind.UNKNOWN_POLICY, shown, "there is no policy \"" + shown + '"', 0));
  }

  static RefusedException unknownPropagator(String name) {
    String shown = shown(name);
    String message = "there is no projection or subscription \"" + shown + '"';
    return new RefusedException(new Refusal(Kind.UNKNOWN_PROPAGATOR, shown, message, 0));
  }

  static RefusedException unknownLog(String name) {
    String shown = shown(name);
    return new RefusedException(
        new Refusal(Kind.UNKNOWN_LOG, shown, "there is no log \"" + shown + '"', 0));
  }

  static RefusedException unknownUser(String kind, String name) {
    String shown = shown(name);
    return new RefusedException(
        new Refusal(Kind.UNKNOWN_USER, shown, "there is no " + kind + " \"" + shown + '"', 0));
  }

  static void checkAtMost(String name, String what, long found, long limit) {
    if (found > limit) {
      String message = what + " would be " + found + ", and the limit is " + limit;
      throw new RefusedException(new Refusal(Kind.LIMIT_EXCEEDED, name, message, limit));
    }
  }

  static void checkName(String kind, String name) {
    if (name.isEmpty()) {
      throw invalid("name", "a " + kind + " needs a name");
    }
    checkAtMost(
        "name",
        "the length of the " + kind + "'s name",
        name.length(),
        CatalogLimits.MAX_NAME_LENGTH);
    if (!NAME.matcher(name).matches()) {
      throw invalid(
          "name",
          "\"%s\" cannot name a %s: use ASCII letters, digits, '.', '_' and '-', and start with a letter or digit"
              .formatted(name, kind));
    }
    if (name.equals(PolicyLookup.NONE)) {
      throw invalid(
          "name", "the name \"none\" is reserved: an append uses it to wait for no policy");
    }
  }

  static void checkPosition(String name, long position, long lowest, long head) {
    if (position < lowest || position > head) {
      throw invalid(name, "position " + position + " is not in the log, whose head is " + head);
    }
  }

  private static String shown(String name) {
    return UnappliedEvents.cut(name, 2 * CatalogLimits.MAX_NAME_LENGTH);
  }
}
