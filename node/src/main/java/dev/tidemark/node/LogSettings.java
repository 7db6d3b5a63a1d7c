package dev.tidemark.node;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.node.webhook.SecretKey;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How one node keeps one log. */
public record LogSettings(
    ClusterConfig cluster,
    AllowList webhookTargets,
    @Nullable SecretKey secretKey,
    SweepSettings sweep,
    SpoolSettings spool,
    Duration slowAppend) {

  /** The same, for another log of the node. */
  public LogSettings with(ClusterConfig other) {
    return new LogSettings(other, webhookTargets, secretKey, sweep, spool, slowAppend);
  }
}
