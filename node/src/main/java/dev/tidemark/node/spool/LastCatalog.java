package dev.tidemark.node.spool;

import dev.tidemark.cluster.disk.StoredFile;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The policies, webhooks, users and logs that this node last knew. They are kept in a file, because
 * a node that starts without a quorum has only the catalog of its snapshot. That one is too old for
 * checking local appends and credentials.
 */
public final class LastCatalog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LastCatalog.class);

  private final Path file;
  private final Supplier<Catalog> live;
  private final Worker writer;
  private final AtomicBoolean due = new AtomicBoolean();
  private volatile Catalog stored = Catalog.getDefaultInstance();

  public LastCatalog(Path file, Supplier<Catalog> live, Scheduler scheduler) throws IOException {
    writer = scheduler.worker(NodeThread.LAST_CATALOG);
    this.file = file;
    this.live = live;
    try {
      stored = Files.exists(file) ? StoredFile.read(file, Catalog.parser()) : stored;
    } catch (StoredFile.DamagedException e) {
      LOG.warn("{}; it will be written again", e.getMessage());
    }
  }

  public Catalog get() {
    Catalog now = live.get();
    Catalog kept = stored;
    return kept.getVersion() > now.getVersion() ? kept : now;
  }

  /** Must follow each change of the catalog. It does not block. */
  public void changed() {
    if (!writer.isStopped() && due.compareAndSet(false, true)) {
      writer.execute(this::store);
    }
  }

  private void store() {
    due.set(false);
    Catalog now = live.get();
    var kept =
        Catalog.newBuilder()
            .setVersion(stored.getVersion())
            .putAllPolicies(now.getPoliciesMap())
            .putAllUsers(now.getUsersMap())
            .putAllLogs(now.getLogsMap())
            .addAllDeletedLogs(now.getDeletedLogsList());
    now.getPropagatorsMap()
        .forEach(
            (name, entry) -> {
              if (entry.getSubscription().getWebhook().getWithoutQuorum()) {
                kept.putPropagators(
                    name,
                    Propagator.newBuilder()
                        .setSubscription(entry.getSubscription())
                        .setPaused(entry.getPaused())
                        .build());
              }
            });
    if (now.getVersion() > stored.getVersion() && !kept.build().equals(stored)) {
      try {
        StoredFile.write(file, kept.setVersion(now.getVersion()).build());
        stored = kept.build();
      } catch (IOException e) {
        LOG.warn("Cannot write {}", file, e);
      }
    }
  }

  @Override
  public void close() {
    writer.close();
  }
}
