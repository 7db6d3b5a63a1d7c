package dev.tidemark.projections.repair;

import dev.tidemark.log.append.Append;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Uncleaned;
import dev.tidemark.projections.store.PendingChanges;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a repair comes to. Every node works out the same one, unless it has to give up.
 *
 * @param changes null if no stored key is affected, or if this node has given up
 * @param applied the retried events that are now applied, each with what it derives
 * @param failed those that stay parked
 */
public record RepairOutcome(
    @Nullable PendingChanges changes,
    Map<Long, List<Append>> applied,
    List<Poison> failed,
    List<Uncleaned> uncleaned) {
  private static final int MAX_NAMED_KEYS = 10;

  static RepairOutcome unchanged(List<Poison> failed, List<Uncleaned> uncleaned) {
    return new RepairOutcome(null, Map.of(), failed, uncleaned);
  }

  static Uncleaned uncleaned(Uncleaned.Reason reason, Collection<String> keys) {
    return Uncleaned.newBuilder()
        .setReason(reason)
        .addAllKeys(keys.stream().limit(MAX_NAMED_KEYS).toList())
        .setKeyCount(keys.size())
        .build();
  }
}
