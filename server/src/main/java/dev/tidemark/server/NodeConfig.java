package dev.tidemark.server;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.node.append.SlowAppends;
import dev.tidemark.node.archive.ArchiveSettings;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.server.security.Security;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a node is started with.
 *
 * @param listen where clients connect; port 0 takes a free one
 * @param advertise how clients reach this node, if that is not {@code listen}
 * @param http where HTTP is served, if anywhere
 * @param slowAppend an append that takes this long is logged; zero for none
 * @param archive null for a node that keeps all segments on its disk
 */
public record NodeConfig(
    ClusterConfig cluster,
    InetSocketAddress listen,
    @Nullable InetSocketAddress advertise,
    @Nullable InetSocketAddress http,
    AllowList webhookTargets,
    SweepSettings sweep,
    SpoolSettings spool,
    Security security,
    Duration slowAppend,
    @Nullable ArchiveSettings archive) {
  public NodeConfig(
      ClusterConfig cluster,
      InetSocketAddress listen,
      @Nullable InetSocketAddress advertise,
      @Nullable InetSocketAddress http,
      AllowList webhookTargets,
      SweepSettings sweep,
      SpoolSettings spool,
      Security security) {
    this(
        cluster,
        listen,
        advertise,
        http,
        webhookTargets,
        sweep,
        spool,
        security,
        SlowAppends.DEFAULT_THRESHOLD,
        null);
  }
}
