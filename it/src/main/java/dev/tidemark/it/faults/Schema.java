package dev.tidemark.it.faults;

import dev.tidemark.client.Admin;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Policy;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.UUID;

/** The streams, events, propagators and policies that the workload uses. */
final class Schema {
  /** The prefix of the streams that every propagator selects. */
  static final String ACCOUNT = "account-";

  static final String TYPE = "Paid";

  /** A projection that also emits. */
  static final String TALLY = "tally";

  /** A named subscription with a consumer and a standby. */
  static final String LEDGER = "ledger";

  /** A named subscription that two SQL sinks consume. */
  static final String BOOKS = "books";

  /** A named subscription that never has a consumer. */
  static final String DEAD = "dead";

  /** A projection that throws on its first event. */
  static final String POISONED = "poisoned";

  static final List<String> HEALTHY = List.of(TALLY, LEDGER, BOOKS);

  /** A policy, and what it waits for. */
  enum Rule {
    NONE(0),
    PROJECTED(0, TALLY),
    CONSUMED(0, TALLY, LEDGER),
    BOOKED(0, BOOKS),
    REPLICATED(2),
    STUCK(0, TALLY, DEAD),
    FAULTED(0, POISONED);

    final String policy = name().toLowerCase(Locale.ROOT);
    final int replicas;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<String> propagators;

    Rule(int replicas, String... propagators) {
      this.replicas = replicas;
      this.propagators = List.of(propagators);
    }

    boolean isDoomed() {
      return propagators.contains(DEAD) || propagators.contains(POISONED);
    }

    boolean isMetBy(Answer answer) {
      return answer.passed().containsAll(propagators) && answer.replicas() >= replicas;
    }
  }

  private Schema() {}

  static Rule rule(String policy) {
    return Rule.valueOf(policy.toUpperCase(Locale.ROOT));
  }

  static int amount(UUID id) {
    return Math.floorMod(id.hashCode(), 1000);
  }

  /** An event's data follows from its id, so that any copy can be checked on its own. */
  static String data(UUID id) {
    return "{\"amount\":" + amount(id) + ",\"reference\":\"" + id + "\"}";
  }

  static Filter filter(String prefix) {
    return prefix.isEmpty()
        ? Filter.getDefaultInstance()
        : Filter.newBuilder().addStreamPrefixes(prefix).build();
  }

  static void define(Admin admin) {
    admin.putProjection(TALLY, Tally.source(0), OnError.STOP);
    admin.putProjection(
        POISONED,
        "fromCategory('account').when({$any() { throw new Error('poison'); }});",
        OnError.STOP);
    admin.putSubscription(LEDGER, filter(ACCOUNT), OnError.STOP);
    admin.putSubscription(BOOKS, filter(ACCOUNT), OnError.STOP);
    admin.putSubscription(DEAD, filter(ACCOUNT), OnError.STOP);
    for (Rule rule : EnumSet.complementOf(EnumSet.of(Rule.NONE))) {
      var policy = Policy.newBuilder().setName(rule.policy).addAllAll(rule.propagators);
      if (rule.replicas > 0) {
        policy.setReplicas(rule.replicas);
      }
      admin.putPolicy(policy.build());
    }
  }
}
