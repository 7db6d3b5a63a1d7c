package dev.tidemark.policy.catalog;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.DeletedLog;
import dev.tidemark.policy.proto.Placement;
import java.util.Collections;
import java.util.Comparator;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Which logs a cluster has besides "default", and which nodes should hold each. */
public final class LogRules {
  /** The log that every node holds. Its catalog has the users, and lists the other logs. */
  public static final String DEFAULT = "default";

  /** It is also a directory's name, and some file systems ignore case. */
  private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9_-]{0,63}");

  private static final int SALT_BITS = 20;

  private LogRules() {}

  /** The empty name means it too. */
  public static boolean isDefault(String name) {
    return name.isEmpty() || name.equals(DEFAULT);
  }

  public static boolean isWellFormed(String name) {
    return NAME.matcher(name).matches();
  }

  /** The nodes that have a copy or are getting one, each with its seat. */
  public static SortedMap<String, Long> holders(Placement log) {
    var holders = new TreeMap<>(log.getSeatsMap());
    holders.putAll(log.getLeavingMap());
    return holders;
  }

  static Placement find(Catalog catalog, String name) {
    Placement log = catalog.getLogsMap().get(name);
    if (log == null) {
      throw RefusedException.unknownLog(name);
    }
    return log;
  }

  static Catalog apply(Catalog catalog, Change.Log change) {
    String name = change.getName();
    return switch (change.getKindCase()) {
      case CREATE ->
          catalog.containsLogs(name) ? catalog : create(catalog, name, change.getCreate());
      case DELETE -> delete(catalog, name, change.getDelete());
      case RESEAT -> reseat(catalog, find(catalog, name), change.getReseat());
      case SETTLE -> settle(catalog, find(catalog, name), change.getSettle());
      case PREFER_LEADER -> prefer(catalog, find(catalog, name), change.getPreferLeader());
      case KIND_NOT_SET ->
          throw RefusedException.invalid(
              "change", "this version does not know that change of a log");
    };
  }

  private static Catalog create(Catalog catalog, String name, Change.Log.Create create) {
    if (!isWellFormed(name) || isDefault(name)) {
      throw RefusedException.invalid(
          "name",
          "a log's name has 1 to 64 lower-case ASCII letters, digits, '_' and '-', starts with a letter or digit, and is not \"default\"");
    } else if (create.getCopies() < 1 || create.getCopies() > create.getCandidatesCount()) {
      throw RefusedException.invalid("nodes", "there are too few nodes for the log");
    }
    RefusedException.checkAtMost(
        "logs", "the number of logs", catalog.getLogsCount() + 1, CatalogLimits.MAX_LOGS);
    Placement.Builder log =
        Placement.newBuilder().setName(name).setId(create.getId()).setChanging(true);
    create.getCandidatesList().stream()
        .sorted(Comparator.comparingLong(node -> logsOn(catalog, node)))
        .limit(create.getCopies())
        .forEach(node -> seat(catalog, log, node, 0));
    return store(catalog, log);
  }

  private static long logsOn(Catalog catalog, String node) {
    return catalog.getLogsMap().values().stream().filter(log -> log.containsSeats(node)).count();
  }

  /** A node that was leaving keeps its seat, and so its copy. */
  private static void seat(Catalog catalog, Placement.Builder log, String node, int salt) {
    RefusedException.checkAtMost(
        node,
        "the number of logs on node " + node,
        logsOn(catalog, node) + 1,
        CatalogLimits.MAX_LOGS_ON_A_NODE);
    log.putSeats(
            node,
            log.getLeavingOrDefault(
                node,
                ((catalog.getVersion() + 1) << SALT_BITS) | (salt >>> (Integer.SIZE - SALT_BITS))))
        .removeLeaving(node);
  }

  /** A user's default log stays, so that its calls fail and do not go to another log. */
  private static Catalog delete(Catalog catalog, String name, String id) {
    Placement log = catalog.getLogsMap().get(name);
    if (log == null || !log.getId().equals(id)) {
      return catalog;
    }
    Catalog.Builder next =
        catalog.toBuilder()
            .removeLogs(name)
            .addDeletedLogs(DeletedLog.newBuilder().setId(id).setLogId(log.getLogId()));
    if (next.getDeletedLogsCount() > CatalogLimits.MAX_DELETED_LOGS) {
      next.removeDeletedLogs(0);
    }
    catalog
        .getUsersMap()
        .forEach((key, user) -> next.putUsers(key, user.toBuilder().removeLogs(name).build()));
    return next.build();
  }

  private static Catalog reseat(Catalog catalog, Placement log, Change.Log.Reseat change) {
    String from = change.getFrom();
    String to = change.getTo();
    boolean leaves = log.containsSeats(from);
    boolean comes = !to.isEmpty() && !log.containsSeats(to);
    if (!leaves && !comes) {
      return catalog;
    } else if (!from.isEmpty() && !leaves) {
      throw refusal(log, "is not on node " + from);
    } else if (!to.isEmpty() && !comes) {
      throw refusal(log, "is on node " + to + " already");
    } else if (log.getChanging() && !callsOff(log, from, to)) {
      throw refusal(
          log,
          log.getLogId().isEmpty()
              ? "is still being created"
              : "is still changing its nodes: wait for that, or call it off");
    } else if (!comes && log.getSeatsCount() == 1) {
      throw refusal(log, "has its only copy on node " + from);
    }
    Placement.Builder next = log.toBuilder().setChanging(true);
    if (comes) {
      seat(catalog, next, to, change.getSalt());
    }
    if (leaves) {
      next.removeSeats(from).putLeaving(from, log.getSeatsOrThrow(from));
    }
    return store(catalog, next);
  }

  /** Whether it undoes the change that is under way. */
  private static boolean callsOff(Placement log, String from, String to) {
    return !log.getLogId().isEmpty()
        && (to.isEmpty() ? log.getLeavingCount() == 0 : log.containsLeaving(to))
        && (from.isEmpty()
            || log.getSeatsOrThrow(from) == Collections.max(log.getSeatsMap().values()));
  }

  private static Catalog settle(Catalog catalog, Placement log, Change.Log.Settle settle) {
    if (log.getVersion() != settle.getVersion()) {
      return catalog;
    }
    Placement.Builder next =
        log.toBuilder().clearChanging().clearLeaving().setLogId(settle.getLogId());
    new TreeMap<>(log.getLeavingMap())
        .forEach((node, seat) -> next.addRetiredBuilder().setNode(node).setSeat(seat));
    while (next.getRetiredCount() > CatalogLimits.MAX_RETIRED_SEATS) {
      next.removeRetired(0);
    }
    return store(catalog, next);
  }

  private static Catalog prefer(Catalog catalog, Placement log, String node) {
    if (!log.containsSeats(node)) {
      throw refusal(log, "is not on node " + node);
    }
    return log.getPreferredLeader().equals(node)
        ? catalog
        : store(catalog, log.toBuilder().setPreferredLeader(node));
  }

  /** Unless one of its nodes is preferred already, that is the one which leads the fewest logs. */
  private static Catalog store(Catalog catalog, Placement.Builder log) {
    if (!log.containsSeats(log.getPreferredLeader())) {
      log.setPreferredLeader(
          Collections.min(
              new TreeSet<>(log.getSeatsMap().keySet()),
              Comparator.comparingLong(node -> ledBy(catalog, node))));
    }
    return catalog.toBuilder()
        .putLogs(log.getName(), log.setVersion(catalog.getVersion() + 1).build())
        .build();
  }

  private static long ledBy(Catalog catalog, String node) {
    return catalog.getLogsMap().values().stream()
        .filter(log -> log.getPreferredLeader().equals(node))
        .count();
  }

  private static RefusedException refusal(Placement log, String why) {
    return RefusedException.wrongState(log.getName(), "log \"" + log.getName() + "\" " + why);
  }
}
