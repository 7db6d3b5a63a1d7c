package dev.tidemark.node.logs;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.node.LogNode;
import dev.tidemark.node.proto.LeftBehind;
import dev.tidemark.node.proto.MergeReply;
import dev.tidemark.node.spool.Spool;
import dev.tidemark.node.spool.SpoolDrain;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.policy.proto.Placement;
import dev.tidemark.runtime.Environment;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Merges what a node accepted without a quorum into a log that has since been moved off it. */
final class SpoolHandover {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final LogSurvey survey;
  private final Environment environment;
  private final Peers peers;

  /** {@code open} gives this node's copy of the log that a request is for, if it has one. */
  SpoolHandover(
      DefaultLog cluster,
      LogSurvey survey,
      Environment environment,
      Function<LeftBehind, Optional<LogNode>> open) {
    this.survey = survey;
    this.environment = environment;
    peers = cluster.node().replica().consensus().peers();
    peers.handle(
        PeerCall.LEFT_BEHIND,
        LeftBehind.parser(),
        request ->
            open.apply(request)
                .orElseThrow(() -> new NodeUnavailableException("it does not have the log open"))
                .operations()
                .merges()
                .merge(request.getMerge(), cluster.promptDeadline()));
  }

  /** Blocks until the spool of the closed copy is empty, or throws. */
  void empty(LogFolder folder, Placement log) throws IOException {
    var request = LeftBehind.newBuilder().setName(log.getName()).setLog(log.getId());
    try (var spool =
            new Spool(
                folder.path().resolve("spool"),
                SpoolSettings.DEFAULT,
                () -> false,
                () -> {},
                environment);
        var drain =
            new SpoolDrain(
                spool, merge -> send(request.setMerge(merge).build()), environment.scheduler())) {
      drain.mergeEverything();
    }
  }

  private CompletableFuture<MergeReply> send(LeftBehind request) {
    return survey
        .find(request.getName())
        .thenCompose(
            holder ->
                peers.call(
                    holder
                        .orElseThrow(() -> new NodeUnavailableException("no node holds the log"))
                        .node(),
                    PeerCall.LEFT_BEHIND,
                    request,
                    MergeReply.parser(),
                    TIMEOUT));
  }
}
