package dev.tidemark.node.logs;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.RaftStoppedException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.proto.Seat;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Placement;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's copy of the log of one name. Each step opens, closes or deletes it as the catalog
 * says. Steps run one at a time and may block. Any thread may ask about it.
 *
 * <p>A copy that exists is opened on the last known catalog, so that the log serves while "default"
 * has no quorum. A copy is made or deleted only on the current one.
 */
final class LogSlot<T extends OpenLog> {
  private static final Logger LOG = LoggerFactory.getLogger(LogSlot.class);
  private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
  private static final int MAX_DOUBLINGS = 5;

  /** After running for this long, a log's next failure counts as its first. */
  private static final Duration SOUND_TIME = Duration.ofMinutes(1);

  private record Copy<T>(T log, Seat seat, CompletableFuture<Throwable> failed, long soundNanos) {}

  final String name;
  private final DefaultLog cluster;
  private final OpenLog.Opener<T> opener;
  private final LogFolder folder;
  private final SpoolHandover spools;
  private final Consumer<Throwable> onFatal;
  private final Clock clock;
  private volatile @Nullable Copy<T> copy;
  private volatile String failure = "";
  private volatile boolean stray;
  private volatile boolean vacant;
  private volatile long retryNanos;

  // Only steps use it.
  private int failures;

  LogSlot(
      String name,
      DefaultLog cluster,
      OpenLog.Opener<T> opener,
      SpoolHandover spools,
      Consumer<Throwable> onFatal) {
    this.spools = spools;
    this.name = name;
    this.cluster = cluster;
    this.opener = opener;
    this.onFatal = onFatal;
    folder = LogFolder.of(cluster.config().dataDir(), name);
    clock = cluster.scheduler().clock();
    retryNanos = clock.nanoTime();
  }

  @Nullable T log() {
    Copy<T> open = copy;
    return open == null || open.failed().isDone() ? null : open.log();
  }

  /** Null unless the copy that is open belongs to this placement. */
  @Nullable T logOf(Placement placement) {
    Copy<T> open = copy;
    return open != null && open.seat().getLog().equals(placement.getId()) ? log() : null;
  }

  /** The id of the placement whose log is open, or is being closed. Empty if none is. */
  String openId() {
    Copy<T> open = copy;
    return open == null ? "" : open.seat().getLog();
  }

  String failure() {
    return failure;
  }

  /** Its directory holds a copy that the catalog says nothing about. */
  boolean isStray() {
    return stray;
  }

  /** It has no files, and none are wanted. */
  boolean isVacant() {
    return vacant;
  }

  boolean needsStep(Catalog catalog) {
    Copy<T> open = copy;
    return open == null
        ? clock.hasReached(retryNanos)
        : open.failed().isDone() || !open.seat().equals(seatIn(catalog));
  }

  private @Nullable Seat seatIn(Catalog catalog) {
    Placement log = catalog.getLogsOrDefault(name, Placement.getDefaultInstance());
    long seat = log.getSeatsOrDefault(cluster.self(), log.getLeavingOrDefault(cluster.self(), 0));
    return seat == 0 ? null : Seat.newBuilder().setLog(log.getId()).setSeat(seat).build();
  }

  void step() {
    try {
      Copy<T> open = copy;
      if (open != null) {
        closeAfterChange(open);
      } else {
        followCatalog();
      }
    } catch (IOException | RuntimeException e) {
      if (Futures.cause(e) instanceof NodeUnavailableException) {
        retryNanos = clock.deadlineIn(FIRST_RETRY);
      } else {
        failed(Futures.cause(e));
      }
    }
  }

  private void closeAfterChange(Copy<T> open) throws IOException {
    Throwable cause = open.failed().getNow(null);
    close();
    failures = clock.hasReached(open.soundNanos()) ? 0 : failures;
    if (cause instanceof RaftStoppedException && isLeaving()) {
      // The catalog will say so too in a moment.
      retryNanos = clock.deadlineIn(FIRST_RETRY);
    } else if (cause != null) {
      failed(cause);
    }
  }

  private boolean isLeaving() {
    return !cluster
        .lastKnown()
        .getLogsOrDefault(name, Placement.getDefaultInstance())
        .containsSeats(cluster.self());
  }

  private void followCatalog() throws IOException {
    Seat stored = folder.seat();
    Catalog catalog = cluster.lastKnown();
    if (stored == null || !stored.equals(seatIn(catalog))) {
      catalog = cluster.scheduler().await(cluster.current());
    }
    Seat wanted = seatIn(catalog);
    stray = stored != null && !stored.equals(wanted) && !deleteIfOver(stored, catalog);
    if (stray) {
      throw new IOException(
          folder.path()
              + " holds a copy that the cluster does not know. Give it to a new log, or move it aside");
    }
    vacant = wanted == null;
    if (wanted != null) {
      open(catalog.getLogsOrThrow(name), wanted);
    }
    failure = "";
  }

  /**
   * A catalog that has merely never heard of a copy, as after a forced vote, does not delete it.
   */
  private boolean deleteIfOver(Seat stored, Catalog catalog) throws IOException {
    Placement log = catalog.getLogsOrDefault(name, Placement.getDefaultInstance());
    boolean deleted =
        catalog.getDeletedLogsList().stream()
            .anyMatch(gone -> gone.getId().equals(stored.getLog()));
    boolean moved =
        log.getId().equals(stored.getLog())
            && log.getRetiredList()
                .contains(
                    Placement.Retired.newBuilder()
                        .setNode(cluster.self())
                        .setSeat(stored.getSeat())
                        .build());
    if (!stored.getDeleting() && !moved && !deleted) {
      return false;
    } else if (moved && !stored.getDeleting()) {
      spools.empty(folder, log);
    }
    folder.deleteData(stored);
    folder.release();
    LOG.info("Deleted this node's copy of log {}", name);
    return true;
  }

  private void open(Placement log, Seat seat) throws IOException {
    boolean founded = !log.getLogId().isEmpty();
    Set<String> holders = LogRules.holders(log).keySet();
    if (folder.seat() == null) {
      if (founded && !folder.isEmpty()) {
        throw new IOException(folder.path() + " is not empty. Move it aside");
      } else if (founded && holders.size() == 1) {
        throw new IOException(
            "its only copy is lost, unless another node keeps one. Restore a backup of it");
      }
      folder.claim(seat);
    }
    var addresses = new HashMap<String, InetSocketAddress>();
    for (String node : holders) {
      String address = cluster.raftAddressOf(node);
      if (!address.isEmpty()) {
        addresses.put(node, Addresses.parse(address));
      } else if (holders.size() > 1) {
        throw new NodeUnavailableException("node " + node + " is not known to be a member yet");
      }
    }
    ClusterConfig config = cluster.config().forLog(name, folder.path(), addresses, founded);
    var failed = new CompletableFuture<Throwable>();
    T opened = opener.open(log.getId(), config, cause -> noteFailure(cause, failed));
    copy = new Copy<>(opened, seat, failed, clock.deadlineIn(SOUND_TIME));
  }

  /** An exhausted heap is the whole node's trouble. */
  private void noteFailure(Throwable cause, CompletableFuture<Throwable> failed) {
    if (cause instanceof OutOfMemoryError) {
      onFatal.accept(cause);
    }
    failed.complete(cause);
  }

  private void failed(Throwable cause) {
    String reason = cause instanceof Exception known ? Errors.reason(known) : cause.toString();
    if (!reason.equals(failure)) {
      LOG.error(
          "Log {} is closed on this node, which will try to open it again: {}",
          name,
          reason,
          cause);
    }
    failure = reason;
    retryNanos =
        clock.deadlineIn(FIRST_RETRY.multipliedBy(1L << Math.min(failures++, MAX_DOUBLINGS)));
  }

  void close() {
    Copy<T> open = copy;
    if (open != null) {
      open.failed().complete(new NodeUnavailableException("the log is closed"));
      open.log().close();
    }
    copy = null;
  }
}
