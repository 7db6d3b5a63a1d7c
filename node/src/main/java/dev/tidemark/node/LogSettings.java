package dev.tidemark.node;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.node.archive.Archive;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.node.webhook.SecretKey;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How one node keeps one log.
 *
 * @param archive the node's own, which its logs share; null if it has none
 */
public record LogSettings(
    ClusterConfig cluster,
    AllowList webhookTargets,
    @Nullable SecretKey secretKey,
    SweepSettings sweep,
    SpoolSettings spool,
    Duration slowAppend,
    @Nullable Archive archive) {

  /** The same, for another log of the node. */
  public LogSettings with(ClusterConfig other) {
    return new LogSettings(other, webhookTargets, secretKey, sweep, spool, slowAppend, archive);
  }
}
