package dev.tidemark.node.logs;

import dev.tidemark.node.proto.LogStates;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.policy.proto.Placement;
import dev.tidemark.v1.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** Turns what the nodes say about their copies into the API's account of a log. */
final class LogReports {
  private LogReports() {}

  /** The log "default", as if it had a placement. */
  static Placement everywhere(List<String> members) {
    var placement = Placement.newBuilder().setName(LogRules.DEFAULT);
    members.forEach(node -> placement.putSeats(node, 0));
    return placement.build();
  }

  static Log of(Placement placement, Map<String, LogStates> answers) {
    var log =
        Log.newBuilder()
            .setName(placement.getName())
            .setLogId(placement.getLogId())
            .addAllNodes(new TreeSet<>(placement.getSeatsMap().keySet()))
            .addAllLeaving(new TreeSet<>(placement.getLeavingMap().keySet()));
    for (String node : LogRules.holders(placement).keySet()) {
      LogStates states = answers.get(node);
      if (states == null) {
        log.addWarnings("node " + node + " does not answer");
        continue;
      }
      LogStates.State state = LogSurvey.stateIn(states, placement);
      log.setHead(Math.max(log.getHead(), state.getHead()));
      if (state.getLeader().equals(node)) {
        log.setLeader(node).setLogId(state.getLogId());
      }
      if (!state.getMember() && state.getFailure().isEmpty() && placement.containsSeats(node)) {
        log.addWarnings("node " + node + " is still getting its copy");
      }
    }
    return log.addAllWarnings(troubles(placement, answers)).build();
  }

  /** What needs an operator. The log "default" tells of what belongs to no log. */
  static List<String> troubles(Placement log, Map<String, LogStates> answers) {
    var troubles = new ArrayList<String>();
    answers.forEach(
        (node, states) -> {
          String failure = LogSurvey.stateIn(states, log).getFailure();
          if (!failure.isEmpty()) {
            troubles.add("node %s has closed log %s: %s".formatted(node, log.getName(), failure));
          }
          if (LogRules.isDefault(log.getName())) {
            if (!states.getCleanupFailure().isEmpty()) {
              troubles.add("node " + node + ": " + states.getCleanupFailure());
            }
            states
                .getStraysList()
                .forEach(
                    stray ->
                        troubles.add(
                            "node %s keeps the directory logs/%s, which belongs to no log of the cluster"
                                .formatted(node, stray)));
          }
        });
    return troubles;
  }
}
