package dev.tidemark.node;

import dev.tidemark.cluster.commit.LeaderRouter;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.node.append.Merges;
import dev.tidemark.node.archive.Archive;
import dev.tidemark.node.archive.Archiver;
import dev.tidemark.node.erasure.ErasureFinisher;
import dev.tidemark.node.retention.StorageControl;
import dev.tidemark.node.retention.Sweeper;
import dev.tidemark.node.schedule.ScheduleTimer;
import dev.tidemark.node.spool.LastCatalog;
import dev.tidemark.node.spool.Spool;
import dev.tidemark.node.spool.SpoolDrain;
import dev.tidemark.node.webhook.SecretEncryption;
import dev.tidemark.node.webhook.SpoolAlerts;
import dev.tidemark.node.webhook.WebhookClient;
import dev.tidemark.node.webhook.Webhooks;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.memory.MemoryUse;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a node does for a log without being asked: it writes and merges the spool, reclaims disk
 * space, archives, sees erasures through, posts to webhooks, and appends the schedules that are
 * due.
 */
final class BackgroundJobs {
  private final Spool spool;
  private final LastCatalog lastCatalog;
  private final SpoolAlerts alerts;
  private final SpoolDrain drain;
  private final @Nullable Archiver archiver;
  private final Sweeper sweeper;
  private final StorageControl storage;
  private final ErasureFinisher erasures;
  private final SecretEncryption secrets;
  private final Webhooks webhooks;
  private final ScheduleTimer schedules;

  /**
   * Each job is added to one of the two lists, by whether it closes before or after the replica.
   */
  BackgroundJobs(
      LogSettings settings,
      LogParts parts,
      Merges merges,
      OpenParts beforeReplica,
      OpenParts afterReplica)
      throws IOException {
    Scheduler scheduler = parts.scheduler();
    Clock clock = parts.clock();
    Ledger ledger = parts.replica().ledger();
    Path spoolDirectory = parts.directory().root().resolve("spool");
    var client =
        new WebhookClient(settings.webhookTargets(), settings.secretKey(), ledger::logId, clock);

    spool =
        beforeReplica.add(
            new Spool(
                spoolDirectory,
                settings.spool(),
                parts.disk()::isBelowReserve,
                this::spooled,
                parts.environment()));
    lastCatalog =
        afterReplica.add(
            new LastCatalog(spoolDirectory.resolve("catalog"), ledger::catalog, scheduler));
    alerts = beforeReplica.add(new SpoolAlerts(spool, lastCatalog::get, client, scheduler));
    drain =
        beforeReplica.add(
            new SpoolDrain(
                spool,
                request -> merges.merge(request, clock.deadlineIn(LeaderRouter.PATIENCE)),
                scheduler));
    Archive archive = settings.archive();
    archiver =
        archive == null
            ? null
            : beforeReplica.add(
                new Archiver(
                    archive,
                    parts.log(),
                    parts.replica(),
                    parts.disk(),
                    settings.sweep().bytesPerSecond(),
                    scheduler));
    sweeper =
        beforeReplica.add(
            Sweeper.create(
                settings.sweep(),
                parts.log(),
                parts.projections(),
                spool,
                archiver,
                parts.replica(),
                scheduler));
    storage =
        new StorageControl(
            parts.log(),
            sweeper,
            spool,
            parts.consensus(),
            parts.membership(),
            parts.peers(),
            parts.replica().barrier(),
            parts.replica().sealing(),
            clock);
    erasures =
        beforeReplica.add(
            new ErasureFinisher(
                parts.log(),
                parts.leadership(),
                ledger,
                parts.replica().committer(),
                storage,
                parts.environment()));
    secrets =
        beforeReplica.add(
            new SecretEncryption(
                settings.secretKey(),
                parts.leadership(),
                ledger,
                parts.replica().sealing(),
                scheduler));
    schedules =
        beforeReplica.add(
            new ScheduleTimer(
                parts.log(),
                parts.leadership(),
                parts.replica().committer(),
                parts.disk(),
                parts.environment()));
    webhooks =
        beforeReplica.add(
            new Webhooks(
                parts.leadership(),
                parts.subscriptions(),
                client,
                parts.log(),
                parts.environment().memory().pool(MemoryUse.WEBHOOKS),
                ledger,
                parts.replica().barrier(),
                scheduler));
  }

  void start() {
    sweeper.start();
    if (archiver != null) {
      archiver.start(sweeper::erasedOnDisk, sweeper::erasedLocally);
    }
    erasures.start();
    secrets.start();
    drain.start();
    schedules.start();
    alerts.startMissingSenders();
  }

  void catalogChanged() {
    webhooks.updateSinks();
    alerts.startMissingSenders();
    lastCatalog.changed();
  }

  void leadershipChanged() {
    schedules.leadershipChanged();
    webhooks.updateSinks();
  }

  void stopWebhooks() {
    webhooks.close();
  }

  private void spooled() {
    alerts.startMissingSenders();
  }

  @Nullable Archiver archiver() {
    return archiver;
  }

  Spool spool() {
    return spool;
  }

  LastCatalog lastCatalog() {
    return lastCatalog;
  }

  StorageControl storage() {
    return storage;
  }

  Webhooks webhooks() {
    return webhooks;
  }

  ScheduleTimer schedules() {
    return schedules;
  }
}
