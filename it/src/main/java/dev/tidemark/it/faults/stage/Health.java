package dev.tidemark.it.faults.stage;

import dev.tidemark.client.TidemarkException;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Node;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.StatusResponse;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Tells when the cluster is whole: every copy of each log votes and has what the leader had, and
 * every node answers a default read of each log and says that it is ready.
 */
final class Health {
  /** Half of what Linux allows a process by default. */
  private static final long MAX_MAPPINGS = 32_765;

  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private static final List<String> METRICS =
      List.of("tidemark_raft_term", "tidemark_disk_free_bytes");

  private final Rig rig;
  private final List<StagedLog> logs;
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private long mostMappings;

  Health(Rig rig, List<StagedLog> logs) {
    this.logs = logs;
    this.rig = rig;
  }

  /** Runs {@code eachTime} before each look, so that it can end the wait by throwing. */
  void awaitWhole(Runnable eachTime) {
    logs.forEach(log -> awaitWhole(log, eachTime));
    rig.nodes().forEach(this::countMappings);
  }

  private void awaitWhole(StagedLog log, Runnable eachTime) {
    var head = new AtomicLong(-1);
    var latest = new AtomicReference<>(Optional.<String>empty());
    BooleanSupplier whole =
        () -> {
          eachTime.run();
          Optional<String> flaw = flaw(log, head);
          latest.set(flaw);
          return flaw.isEmpty();
        };
    if (!Waiting.atMost(Waiting.LIMIT, 100, whole)) {
      throw new IllegalStateException(
          "log "
              + log
              + " did not recover: "
              + Objects.requireNonNull(latest.get()).orElseThrow().replace('\n', ' '));
    }
  }

  /** Sets {@code head} when it first finds a leader. */
  private Optional<String> flaw(StagedLog log, AtomicLong head) {
    try {
      StatusResponse status = log.client().admin().status();
      if (status.getLeader().isEmpty()) {
        return Optional.of("no leader among " + status.getNodesList());
      }
      head.compareAndSet(-1, status.getHead());
      long caughtUp =
          status.getNodesList().stream()
              .filter(
                  node ->
                      node.getRole() == Node.Role.LEADER || node.getRole() == Node.Role.FOLLOWER)
              .filter(node -> node.getHead() >= head.get())
              .count();
      if (caughtUp != (log.isDefault() ? rig.nodes().size() : StagedLog.COPIES)) {
        return Optional.of("not all vote and have reached " + head + ": " + status.getNodesList());
      }
    } catch (TidemarkException e) {
      return Optional.of("no status: " + e);
    }
    return rig.nodes().stream().map(node -> flaw(log, node)).flatMap(Optional::stream).findFirst();
  }

  private Optional<String> flaw(StagedLog log, NodeProcess node) {
    try {
      node.grpc()
          .in(log.name())
          .streams()
          .withDeadlineAfter(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
          .read(ReadRequest.newBuilder().setBackwards(true).setLimit(1).build())
          .forEachRemaining(page -> {});
      HttpResponse<String> ready = get(node, "/readyz");
      return ready.statusCode() == 200
          ? Optional.empty()
          : Optional.of(node + " is not ready: " + ready.body());
    } catch (StatusRuntimeException | CompletionException e) {
      return Optional.of(node + " does not answer: " + e);
    }
  }

  void awaitMetrics(NodeProcess node) {
    Waiting.until(
        node + " to export " + METRICS,
        () -> {
          try {
            return METRICS.stream().allMatch(get(node, "/metrics").body()::contains);
          } catch (CompletionException busy) {
            return false;
          }
        });
  }

  private HttpResponse<String> get(NodeProcess node, String path) {
    var request =
        HttpRequest.newBuilder(URI.create("http://" + node.httpAddress() + path)).timeout(TIMEOUT);
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }

  private void countMappings(NodeProcess node) {
    try (Stream<String> lines =
        Files.lines(Path.of("/proc", Long.toString(node.process().pid()), "maps"))) {
      long count = lines.count();
      mostMappings = Math.max(mostMappings, count);
      if (count > MAX_MAPPINGS) {
        throw new IllegalStateException(node + " has " + count + " memory mappings");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  long mostMappings() {
    return mostMappings;
  }
}
