package dev.tidemark.policy.catalog;

/**
 * Why a change or an append was not accepted.
 *
 * @param name the policy, propagator or field to blame
 * @param limit the bound that was reached, or 0
 */
public record Refusal(Kind kind, String name, String message, long limit) {
  /** The cause, for programs. */
  public enum Kind {
    INVALID,
    LIMIT_EXCEEDED,
    UNKNOWN_POLICY,
    UNKNOWN_PROPAGATOR,
    UNKNOWN_USER,
    UNKNOWN_LOG,
    WRONG_STATE,
    CHANGED,
    PROPAGATOR_DOWN,
    OVERLOADED
  }
}
