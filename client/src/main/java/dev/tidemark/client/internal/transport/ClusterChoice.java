package dev.tidemark.client.internal.transport;

import dev.tidemark.client.internal.LogNames;
import dev.tidemark.v1.FindLeaderResponse;
import io.grpc.CallCredentials;
import io.grpc.CallOptions;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a client to one cluster, known by its log id. Owned by the I/O thread.
 *
 * <p>Every call names the chosen log, and a node that has another refuses it. The first calls wait
 * while the given nodes are asked for theirs, and fail if they disagree. The choice changes only
 * when the chosen cluster is gone, and never changes back. A node that reports no log id, because
 * it has no data yet or runs release 0.1.0, is treated as a member.
 */
final class ClusterChoice {
  private static final Metadata.Key<String> LOG_ID =
      Metadata.Key.of("tidemark-log-id", Metadata.ASCII_STRING_MARSHALLER);

  /** How long the first calls wait for a silent node, unless their deadline is short. */
  private static final long MAX_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(1_500);

  private static final long CONFLICT_NANOS = TimeUnit.MILLISECONDS.toNanos(700);

  /** A cluster that has had no leader for this long is not just holding an election. */
  private static final long NO_QUORUM_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final IoThread ioThread;
  private final List<NodeProbe> probes;
  private final int given;
  private final boolean isDefaultLog;
  private final long patienceNanos;
  private final Set<String> leftLogIds = new HashSet<>();
  private final List<CallCredentials.MetadataApplier> held = new ArrayList<>();
  private long heldSinceNanos;
  private boolean holdsCalls;
  private @Nullable String conflict;
  private long conflictNanos;

  /** The latest answer from the chosen cluster. Its log id is empty until there is one. */
  private FindLeaderResponse chosen = FindLeaderResponse.getDefaultInstance();

  /** {@code probes} is a live view, which begins with those of the {@code given} addresses. */
  ClusterChoice(
      IoThread ioThread, String log, List<NodeProbe> probes, int given, long deadlineNanos) {
    isDefaultLog = log.equals(LogNames.DEFAULT);
    patienceNanos = Math.min(MAX_PATIENCE_NANOS, deadlineNanos / 4);
    this.ioThread = ioThread;
    this.probes = probes;
    this.given = given;
    holdsCalls = given > 1;
  }

  /** Makes a call name the chosen log, in these headers or through the options returned. */
  CallOptions restrict(CallOptions options, Metadata headers) {
    if (chosen.getLogId().isEmpty()) {
      askAll();
    }
    if (holdsCalls) {
      return options.withCallCredentials(new Hold());
    }
    nameLog(headers);
    return options;
  }

  private void nameLog(Metadata headers) {
    if (!chosen.getLogId().isEmpty()) {
      headers.put(LOG_ID, chosen.getLogId());
    }
  }

  void askAll() {
    long now = System.nanoTime();
    List.copyOf(probes).forEach(probe -> probe.ask(now));
  }

  /** Whether a node that answers so may belong to the chosen cluster. */
  boolean accepts(@Nullable FindLeaderResponse answer) {
    return answer == null
        || answer.getLogId().isEmpty()
        || chosen.getLogId().isEmpty()
        || answer.getLogId().equals(chosen.getLogId());
  }

  /** Why calls have just been failed, if the nodes disagreed. */
  @Nullable String conflict() {
    return System.nanoTime() - conflictNanos < CONFLICT_NANOS ? conflict : null;
  }

  /** Acts on what the probes have found. */
  void review(long now) {
    if (holdsCalls) {
      boolean allAnswered = probes.stream().noneMatch(NodeProbe::isWaiting);
      if (!held.isEmpty() && (allAnswered || now - heldSinceNanos > patienceNanos)) {
        chooseFirst(now);
        release();
      }
      return;
    }
    for (NodeProbe probe : List.copyOf(probes)) {
      FindLeaderResponse answer = probe.recentAnswer(now);
      if (answer == null || answer.getLogId().isEmpty()) {
        continue;
      }
      if (accepts(answer)) {
        chosen = answer;
      } else if (replacesChosen(answer, now)) {
        moveTo(answer);
      }
    }
  }

  private void chooseFirst(long now) {
    var answers = new LinkedHashMap<String, FindLeaderResponse>();
    for (NodeProbe probe : probes) {
      // Every node was asked when the call began. One that has not replied yet is ignored.
      FindLeaderResponse answer = probe.isWaiting() ? probe.recentAnswer(now) : probe.answer;
      if (answer != null) {
        answers.put(probe.endpoint.address, answer);
      }
    }
    boolean anyAnswered = !answers.isEmpty();
    var ancestors = new HashSet<String>();
    answers.values().forEach(answer -> ancestors.addAll(answer.getAncestorLogIdsList()));
    // What is left of a cluster that has been restored elsewhere does not count.
    answers
        .values()
        .removeIf(
            answer ->
                answer.getLogId().isEmpty()
                    || (answer.getLeader().isEmpty() && ancestors.contains(answer.getLogId())));
    if (answers.values().stream().map(FindLeaderResponse::getLogId).distinct().count() > 1) {
      conflictNanos = now;
      conflict =
          answers.entrySet().stream()
              .map(node -> node.getKey() + " has log " + node.getValue().getLogId())
              .collect(Collectors.joining(", ", "the servers belong to different clusters (", ")"));
    } else {
      conflict = null;
      holdsCalls = !anyAnswered;
      chosen = answers.values().stream().findFirst().orElse(chosen);
    }
  }

  private void release() {
    List<CallCredentials.MetadataApplier> calls = List.copyOf(held);
    held.clear();
    for (CallCredentials.MetadataApplier call : calls) {
      if (conflict != null) {
        call.fail(Status.UNAVAILABLE.withDescription(conflict));
      } else {
        var headers = new Metadata();
        nameLog(headers);
        call.apply(headers);
      }
    }
  }

  private boolean replacesChosen(FindLeaderResponse other, long now) {
    if (other.getLeader().isEmpty()
        || leftLogIds.contains(other.getLogId())
        || probes.stream().anyMatch(probe -> mayServeChosen(probe, now))) {
      return false;
    }
    // Only an operator creates another log, so one with a new id is no accident of a wiped node.
    if (!isDefaultLog || !Collections.disjoint(lineage(other), lineage(chosen))) {
      return true;
    }
    // A lone node does not replace a cluster of several: it may be one of its members that was
    // wiped, while the others are down.
    return (chosen.getAlone() || !other.getAlone())
        && probes.subList(0, given).stream()
            .map(probe -> probe.recentAnswer(now))
            .allMatch(answer -> answer != null && answer.getLogId().equals(other.getLogId()));
  }

  private boolean mayServeChosen(NodeProbe probe, long now) {
    FindLeaderResponse answer = probe.recentAnswer(now);
    return answer == null
        ? !probe.isDown(now)
        : answer.getLogId().equals(chosen.getLogId()) && probe.leaderlessNanos() < NO_QUORUM_NANOS;
  }

  private static List<String> lineage(FindLeaderResponse answer) {
    var logIds = new ArrayList<>(answer.getAncestorLogIdsList());
    logIds.add(answer.getLogId());
    return logIds;
  }

  private void moveTo(FindLeaderResponse other) {
    leftLogIds.add(chosen.getLogId());
    chosen = other;
    for (NodeProbe probe : List.copyOf(probes)) {
      // A node that was only frozen would go on with the calls that it has.
      if (probe.answer == null || !accepts(probe.answer)) {
        probe.abandon(probe.endpoint.address + " belongs to a cluster that has been replaced");
      }
    }
  }

  /** gRPC sends nothing of a call until its credentials have given their headers. */
  private final class Hold extends CallCredentials {
    @Override
    public void applyRequestMetadata(RequestInfo request, Executor unused, MetadataApplier call) {
      ioThread.execute(
          () -> {
            long now = System.nanoTime();
            if (held.isEmpty()) {
              heldSinceNanos = now;
            }
            held.add(call);
            if (holdsCalls) {
              review(now);
            } else {
              release();
            }
          });
    }
  }
}
