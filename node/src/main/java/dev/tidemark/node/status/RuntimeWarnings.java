package dev.tidemark.node.status;

import dev.tidemark.cluster.proto.Description;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Propagator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Warns when nodes run projections on different versions of Java or kinds of processor. The last
 * digits of some Math functions, and the case of newer letters, depend on those.
 */
final class RuntimeWarnings {
  private RuntimeWarnings() {}

  static List<String> of(Map<String, Description> answers, Catalog catalog) {
    var runtimes = new TreeMap<String, String>();
    answers.forEach((id, node) -> runtimes.put(id, node.getRuntime()));
    runtimes.values().removeIf(String::isEmpty);
    if (Set.copyOf(runtimes.values()).size() < 2
        || catalog.getPropagatorsMap().values().stream().noneMatch(Propagator::hasProjection)) {
      return List.of();
    }
    return List.of(
        runtimes.entrySet().stream()
            .map(node -> node.getKey() + " has " + node.getValue())
            .collect(
                Collectors.joining(
                    ", ",
                    "projections that use Math functions or change the case of letters may give other results on different nodes: ",
                    ". Run the same on all")));
  }
}
