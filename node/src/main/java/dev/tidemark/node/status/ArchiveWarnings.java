package dev.tidemark.node.status;

import dev.tidemark.cluster.proto.Description;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Tells an operator of archives that fail, and of nodes that do not have the same one. */
final class ArchiveWarnings {
  private ArchiveWarnings() {}

  static List<String> of(Map<String, Description> nodes) {
    var byProblem = new TreeMap<String, List<String>>();
    var byLocation = new TreeMap<String, List<String>>();
    new TreeMap<>(nodes)
        .forEach(
            (id, node) -> {
              node.getArchiveProblemsList()
                  .forEach(
                      problem ->
                          byProblem.computeIfAbsent(problem, first -> new ArrayList<>()).add(id));
              byLocation
                  .computeIfAbsent(
                      node.getArchive().isEmpty() ? "none" : node.getArchive(),
                      first -> new ArrayList<>())
                  .add(id);
            });
    var warnings = new ArrayList<String>();
    byProblem.forEach(
        (problem, ids) -> warnings.add("on " + String.join(", ", ids) + ", " + problem));
    if (byLocation.size() > 1) {
      warnings.add(
          byLocation.entrySet().stream()
              .map(each -> each.getKey() + " on " + String.join(", ", each.getValue()))
              .collect(
                  Collectors.joining(
                      "; ", "the nodes differ in their --archive (", "): give them all the same")));
    }
    return warnings;
  }
}
