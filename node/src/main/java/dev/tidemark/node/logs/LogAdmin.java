package dev.tidemark.node.logs;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.Grants;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Placement;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.IdSource;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.v1.AddNodeRequest;
import dev.tidemark.v1.CreateLogRequest;
import dev.tidemark.v1.DeleteLogResponse;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.ListLogsResponse;
import dev.tidemark.v1.Log;
import dev.tidemark.v1.MoveLogRequest;
import dev.tidemark.v1.NodeResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * Creates, lists, moves and deletes logs, by changing their placements and waiting for the result.
 */
public final class LogAdmin {
  private static final int COPIES = 3;
  private static final Duration POLL = Duration.ofMillis(50);

  /**
   * How long a new log waits for its preferred leader, so that its first appends meet no handover.
   */
  private static final Duration HANDOVER_TIME = Duration.ofSeconds(4);

  private static final Duration CLOSING_TIME = Duration.ofSeconds(10);

  private final DefaultLog cluster;
  private final LogSurvey survey;
  private final IdSource ids;

  LogAdmin(DefaultLog cluster, LogSurvey survey, IdSource ids) {
    this.cluster = cluster;
    this.survey = survey;
    this.ids = ids;
  }

  public CompletableFuture<Log> create(CreateLogRequest request, long deadlineNanos) {
    String name = request.getName();
    Set<String> named = new TreeSet<>(request.getNodesList());
    if (named.size() < request.getNodesCount()) {
      throw Errors.invalid("nodes", "a node is named twice");
    }
    return cluster
        .current(deadlineNanos)
        .thenCompose(
            catalog ->
                catalog.containsLogs(name)
                    ? CompletableFuture.completedFuture(catalog)
                    : place(name, named, deadlineNanos))
        .thenCompose(
            catalog -> {
              Set<String> seats = new TreeSet<>(find(catalog, name).getSeatsMap().keySet());
              if (!named.isEmpty() && !named.equals(seats)) {
                throw refusal(
                    name, "log \"" + name + "\" exists already, on " + String.join(", ", seats));
              }
              Clock clock = cluster.scheduler().clock();
              long anyLeaderNanos = clock.deadlineIn(HANDOVER_TIME);
              return await(
                  name,
                  (log, now) -> isReady(log, now, clock.hasReached(anyLeaderNanos)),
                  "is still being created",
                  deadlineNanos);
            });
  }

  private static boolean isReady(Placement log, Log now, boolean anyLeader) {
    return !log.getLogId().isEmpty()
        && (anyLeader
            ? !now.getLeader().isEmpty()
            : now.getLeader().equals(log.getPreferredLeader()));
  }

  /** All of a log's first nodes must run, since they found it together. */
  private CompletableFuture<Catalog> place(String name, Set<String> named, long deadlineNanos) {
    named.forEach(this::requireMember);
    List<String> members = cluster.memberIds();
    Collection<String> asked = named.isEmpty() ? members : named;
    int copies = named.isEmpty() ? Math.min(COPIES, members.size()) : named.size();
    return cluster
        .node()
        .replica()
        .probe()
        .describe(asked)
        .thenCompose(
            answers -> {
              if (answers.size() < copies) {
                throw refusal(
                    name,
                    "log \"%s\" needs %d running nodes, and there is no answer from %s"
                        .formatted(
                            name,
                            copies,
                            String.join(
                                ", ",
                                asked.stream()
                                    .filter(node -> !answers.containsKey(node))
                                    .toList())));
              }
              // Those that are short of disk space are taken only if there are no others.
              List<String> roomy =
                  asked.stream()
                      .filter(
                          node -> answers.containsKey(node) && !answers.get(node).getShortOfDisk())
                      .toList();
              var create =
                  Change.Log.Create.newBuilder()
                      .setId(ids.next().toString())
                      .setCopies(copies)
                      .addAllCandidates(
                          roomy.size() >= copies ? roomy : new TreeSet<>(answers.keySet()));
              return cluster.change(change(name).setCreate(create), deadlineNanos);
            });
  }

  public CompletableFuture<ListLogsResponse> list(Grants caller) {
    return cluster
        .current(cluster.scheduler().clock().deadlineIn(Duration.ofMillis(250)))
        .exceptionally(noQuorum -> cluster.lastKnown())
        .thenCombine(
            survey.ask(cluster.memberIds()),
            (catalog, answers) -> {
              var logs = new ArrayList<>(List.of(LogReports.everywhere(cluster.memberIds())));
              logs.addAll(new TreeMap<>(catalog.getLogsMap()).values());
              var response = ListLogsResponse.newBuilder();
              for (Placement log : logs) {
                Grants grants = caller.in(log.getName());
                if (grants.hasAnyRole()) {
                  Log report = LogReports.of(log, answers);
                  boolean monitors = grants.user().getAdmin() || grants.user().getMonitor();
                  response.addLogs(monitors ? report : report.toBuilder().clearWarnings().build());
                }
              }
              return response.build();
            });
  }

  public CompletableFuture<DeleteLogResponse> delete(String name, long deadlineNanos) {
    refuseDefault(name, "cannot be deleted");
    return cluster
        .current(deadlineNanos)
        .thenApply(catalog -> find(catalog, name))
        .thenCompose(
            log ->
                cluster
                    .change(change(name).setDelete(log.getId()), deadlineNanos)
                    .thenCompose(
                        changed ->
                            awaitClosed(
                                log,
                                cluster.scheduler().clock().atMost(deadlineNanos, CLOSING_TIME))))
        .thenApply(deleted -> DeleteLogResponse.getDefaultInstance());
  }

  /** Until then, a holder may still acknowledge appends. The log is deleted however this ends. */
  private CompletableFuture<Boolean> awaitClosed(Placement log, long giveUpNanos) {
    Scheduler scheduler = cluster.scheduler();
    return survey
        .ask(LogRules.holders(log).keySet())
        .thenCompose(
            answers ->
                answers.values().stream().anyMatch(node -> node.getOpenList().contains(log.getId()))
                        && hasTimeToAsk(giveUpNanos)
                    ? scheduler.delay(POLL).thenCompose(waited -> awaitClosed(log, giveUpNanos))
                    : CompletableFuture.completedFuture(true));
  }

  private boolean hasTimeToAsk(long deadlineNanos) {
    return cluster.scheduler().clock().nanosUntil(deadlineNanos)
        > LogSurvey.TIMEOUT.plus(POLL).toNanos();
  }

  public CompletableFuture<Log> move(MoveLogRequest request, long deadlineNanos) {
    refuseDefault(request.getName(), "is on every node: change the cluster's members instead");
    if (request.getFrom().isEmpty()
        || request.getTo().isEmpty()
        || request.getFrom().equals(request.getTo())) {
      throw Errors.invalid("to", "a move needs two different nodes");
    }
    return reseat(request.getName(), request.getFrom(), request.getTo(), deadlineNanos);
  }

  public CompletableFuture<NodeResponse> addCopy(
      String name, AddNodeRequest request, long deadlineNanos) {
    if (request.getReplica() || request.getId().isEmpty()) {
      throw Errors.invalid(
          request.getReplica() ? "replica" : "id",
          "a copy of log \"" + name + "\" goes to a node that is named, and it votes");
    }
    return reseat(name, "", request.getId(), deadlineNanos)
        .thenApply(log -> NodeResponse.getDefaultInstance());
  }

  public CompletableFuture<NodeResponse> removeCopy(String name, String node, long deadlineNanos) {
    return reseat(name, node, "", deadlineNanos)
        .thenApply(log -> NodeResponse.getDefaultInstance());
  }

  /** Either node may be empty. */
  private CompletableFuture<Log> reseat(String name, String from, String to, long deadlineNanos) {
    var reseat =
        Change.Log.Reseat.newBuilder()
            .setFrom(from)
            .setTo(to)
            .setSalt((int) ids.next().getLeastSignificantBits());
    return cluster
        .current(deadlineNanos)
        .thenCompose(
            catalog -> {
              requireMember(to.isEmpty() ? from : to);
              if (!from.isEmpty() && !find(catalog, name).containsSeats(from)) {
                requireMember(from);
              }
              // A log without a quorum could neither finish the change nor call it off.
              return await(
                  name,
                  (log, now) -> log.getChanging() || !now.getLeader().isEmpty(),
                  "has no leader, so its nodes cannot change",
                  deadlineNanos);
            })
        .thenCompose(led -> cluster.change(change(name).setReseat(reseat), deadlineNanos))
        .thenCompose(
            changed ->
                await(
                    name,
                    (log, now) -> !log.getChanging(),
                    "is still changing its nodes",
                    deadlineNanos))
        .thenApply(
            log -> {
              if (log.getNodesList().contains(from)
                  || (!to.isEmpty() && !log.getNodesList().contains(to))) {
                throw refusal(name, "the change of log \"" + name + "\" was called off");
              }
              return log;
            });
  }

  /** That node leads from now on, whenever it can. */
  public CompletableFuture<NodeResponse> preferLeader(
      String name, String node, long deadlineNanos) {
    return cluster
        .change(change(name).setPreferLeader(node), deadlineNanos)
        .thenCompose(
            changed ->
                await(
                    name,
                    (log, now) ->
                        now.getLeader().equals(node) || !log.getPreferredLeader().equals(node),
                    "is not led by " + node + " yet",
                    deadlineNanos))
        .thenApply(
            log -> {
              if (!log.getLeader().equals(node)) {
                throw refusal(
                    name,
                    "node %s is no longer the preferred leader of log \"%s\""
                        .formatted(node, name));
              }
              return NodeResponse.getDefaultInstance();
            });
  }

  /** Fails while a node holds any log but "default", since its copies would be cut off. */
  public CompletableFuture<?> requireNoLogsOn(String node, long deadlineNanos) {
    return cluster
        .node()
        .replica()
        .barrier()
        .catchUp(deadlineNanos)
        .thenRun(
            () -> {
              List<String> held =
                  cluster.lastKnown().getLogsMap().values().stream()
                      .filter(log -> LogRules.holders(log).containsKey(node))
                      .map(Placement::getName)
                      .sorted()
                      .toList();
              if (!held.isEmpty()) {
                throw refusal(
                    node,
                    "node %s cannot be removed before its logs are moved away: %s"
                        .formatted(node, String.join(", ", held)));
              }
            });
  }

  /**
   * What the log's own status cannot know: why a node does not serve it, or any log for "default".
   */
  public CompletableFuture<List<String>> warnings(String name) {
    Catalog catalog = cluster.lastKnown();
    if (catalog.getLogsCount() + catalog.getDeletedLogsCount() == 0 && !survey.hasOwnCopies()) {
      return CompletableFuture.completedFuture(List.of());
    }
    List<Placement> logs =
        Stream.concat(
                Stream.of(LogReports.everywhere(cluster.memberIds())),
                new TreeMap<>(catalog.getLogsMap()).values().stream())
            .filter(log -> LogRules.isDefault(name) || log.getName().equals(name))
            .toList();
    return survey
        .ask(cluster.memberIds())
        .thenApply(
            answers ->
                logs.stream().flatMap(log -> LogReports.troubles(log, answers).stream()).toList());
  }

  private CompletableFuture<Log> await(
      String name, BiPredicate<Placement, Log> done, String pending, long deadlineNanos) {
    var result = new CompletableFuture<Log>();
    poll(name, done, pending, deadlineNanos, result);
    return result;
  }

  private void poll(
      String name,
      BiPredicate<Placement, Log> done,
      String pending,
      long deadlineNanos,
      CompletableFuture<Log> result) {
    Scheduler scheduler = cluster.scheduler();
    var unused =
        Futures.attempt(
                () -> {
                  Placement log = find(cluster.lastKnown(), name);
                  return survey
                      .ask(LogRules.holders(log).keySet())
                      .thenAccept(
                          answers -> {
                            Log now = LogReports.of(log, answers);
                            if (done.test(log, now)) {
                              result.complete(now);
                            } else if (hasTimeToAsk(deadlineNanos)) {
                              scheduler.after(
                                  POLL.toNanos(),
                                  () -> poll(name, done, pending, deadlineNanos, result));
                            } else {
                              throw new NodeUnavailableException(
                                  "log \"%s\" %s%s"
                                      .formatted(
                                          name,
                                          pending,
                                          now.getWarningsCount() == 0
                                              ? ""
                                              : ": " + String.join("; ", now.getWarningsList())));
                            }
                          });
                })
            .whenComplete(
                (polled, failure) -> {
                  if (failure != null) {
                    result.completeExceptionally(failure);
                  }
                });
  }

  private void requireMember(String node) {
    if (!cluster.memberIds().contains(node)) {
      throw new ApiException(
          Errors.error(Reason.UNKNOWN_NODE, "the cluster has no node \"" + node + '"')
              .setName(Errors.cut(node)));
    }
  }

  private static Change.Log.Builder change(String name) {
    return Change.Log.newBuilder().setName(name);
  }

  private static Placement find(Catalog catalog, String name) {
    Placement log = catalog.getLogsMap().get(name);
    if (log == null) {
      throw Errors.unknownLog(name);
    }
    return log;
  }

  private static void refuseDefault(String name, String why) {
    if (name.equals(LogRules.DEFAULT)) {
      throw Errors.invalid("name", "the log \"default\" " + why);
    }
  }

  private static ApiException refusal(String name, String message) {
    return new ApiException(Errors.error(Reason.WRONG_STATE, message).setName(Errors.cut(name)));
  }
}
