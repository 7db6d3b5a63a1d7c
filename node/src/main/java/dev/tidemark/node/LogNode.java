package dev.tidemark.node;

import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.DiskSpace;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.replica.ConsensusFactory;
import dev.tidemark.cluster.replica.Replica;
import dev.tidemark.cluster.replica.ReplicaListener;
import dev.tidemark.log.EventLog;
import dev.tidemark.node.append.AppendObserver;
import dev.tidemark.node.append.Merges;
import dev.tidemark.node.archive.Archive;
import dev.tidemark.node.leader.ClusterStatePeers;
import dev.tidemark.node.leader.DerivedEventCommits;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.projections.Projections;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import dev.tidemark.runtime.memory.MemoryUse;
import dev.tidemark.subscriptions.Subscriptions;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One log on one node. It owns the log's store, ledger, tracker and propagators: it opens them,
 * passes the cluster's events on to them, and closes them. Nothing of it is static, so a process
 * can hold several.
 */
public final class LogNode implements AutoCloseable {
  private final Consumer<Throwable> onFailure;
  private final AppendObserver observer;
  private final OpenParts opened = new OpenParts();
  private final Replica replica;
  private final Leadership leadership;
  private final Projections projections;
  private final Subscriptions subscriptions;
  private final BackgroundJobs jobs;
  private final LogOperations operations;
  private final Footprint footprint;
  private volatile boolean closing;

  /**
   * Opens the data directory. Nothing reaches the other nodes until {@link #start}.
   *
   * @param onFailure must stop the node, which can no longer be trusted to match the others
   */
  public LogNode(
      LogSettings settings,
      Environment environment,
      ConsensusFactory consensus,
      AppendObserver observer,
      Consumer<Throwable> onFailure)
      throws IOException {
    this.onFailure = onFailure;
    this.observer = observer;
    Scheduler scheduler = environment.scheduler();
    try {
      DataDirectory directory = opened.add(DataDirectory.lock(settings.cluster().dataDir()));
      var disk = new DiskSpace(directory, settings.cluster().reserveBytes(), environment.clock());
      Manifest snapshot = directory.readManifest();
      Worker indexWriter = opened.add(scheduler.worker(NodeThread.INDEX));
      EventLog log =
          opened.add(openLog(directory, snapshot, settings.archive(), indexWriter, consensus));
      log.onFailure(onFailure::accept);

      // The replica calls these until it has stopped, so they close after it.
      OpenParts afterReplica = opened.add(new OpenParts());
      replica =
          opened.add(
              new Replica(
                  settings.cluster(),
                  environment,
                  directory,
                  snapshot,
                  log,
                  consensus,
                  new Events()));
      Replica.Parts parts = replica.parts();
      Consensus raft = parts.consensus();

      leadership =
          opened.add(
              new Leadership(
                  log,
                  environment.memory().pool(MemoryUse.HELD),
                  raft.status(),
                  raft.membership(),
                  raft.peers(),
                  parts.ledger(),
                  parts.committer(),
                  parts.proposals(),
                  scheduler));
      projections =
          afterReplica.add(
              Projections.open(
                  directory.projections(),
                  log,
                  leadership,
                  new DerivedEventCommits(parts.committer(), leadership, disk, environment.clock()),
                  new ClusterStatePeers(raft.membership(), raft.peers(), scheduler),
                  environment,
                  onFailure));
      subscriptions = opened.add(new Subscriptions(log, leadership, environment));
      ReadPool readPool =
          afterReplica.add(
              new ReadPool(scheduler, log.archive(), parts.transfer(), this::failUnlessClosing));
      raft.peers()
          .handleBytes(
              PeerCall.PROJECTION_STATE,
              request -> readPool.submit(() -> projections.sendState(request)));

      var logParts =
          new LogParts(
              environment,
              directory,
              disk,
              log,
              parts,
              leadership,
              projections,
              subscriptions,
              readPool);
      footprint = new Footprint(log, parts, directory.share(), environment.clock());
      var merges =
          new Merges(
              logParts.uncommittedMemory(),
              parts.committer(),
              disk,
              logParts.levels(),
              logParts.leaderCalls(),
              environment.clock());
      jobs = new BackgroundJobs(settings, logParts, merges, opened, afterReplica);
      operations =
          new OperationWiring(logParts, jobs)
              .build(settings, merges, observer, opened, afterReplica);
    } catch (IOException | RuntimeException e) {
      close();
      throw e;
    }
  }

  private static EventLog openLog(
      DataDirectory directory,
      Manifest snapshot,
      @Nullable Archive archive,
      Worker indexWriter,
      ConsensusFactory consensus) {
    return EventLog.open(
        directory.log(),
        Manifests.segments(snapshot),
        archive == null ? null : archive.access(),
        indexWriter,
        (log, damage) -> consensus.repairBeforeOpening(directory, snapshot, log, damage));
  }

  public LogOperations operations() {
    return operations;
  }

  public Replica.Parts replica() {
    return replica.parts();
  }

  public Footprint footprint() {
    return footprint;
  }

  /** Where others are told to find this node's console. Call it before {@link #start}. */
  public void setConsoleUrl(String url) {
    replica.parts().probe().setConsoleUrl(url);
  }

  /** Joins the cluster. {@code clientAddress} is what this node tells others about reaching it. */
  public void start(String clientAddress) throws IOException {
    Catalog catalog = replica.parts().ledger().catalog();
    observer.catalogChanged(catalog);
    projections.catalogChanged(catalog);
    subscriptions.catalogChanged(catalog);
    replica.start(clientAddress);
    jobs.start();
  }

  /** The first step of stopping: if this node leads, another takes over. False if none did. */
  public CompletableFuture<Boolean> handOver() {
    return replica.parts().handover().handOver();
  }

  /**
   * The second step of stopping: ends subscriptions and watches, so that their clients move to
   * another node. Changes can still commit meanwhile. It blocks for up to a few seconds.
   */
  public void endSubscriptions() {
    jobs.stopWebhooks();
    operations.watches().close();
    subscriptions.close();
  }

  private void failUnlessClosing(Throwable cause) {
    if (!closing) {
      onFailure.accept(cause);
    }
  }

  @Override
  public void close() {
    closing = true;
    opened.close();
  }

  private final class Events implements ReplicaListener {
    @Override
    public void catalogChanged(Catalog catalog) {
      observer.catalogChanged(catalog);
      // The tracker is told first. It must know that an event is parked before a propagator can
      // report progress past that event.
      leadership.catalogChanged(catalog);
      projections.catalogChanged(catalog);
      subscriptions.catalogChanged(catalog);
      jobs.catalogChanged();
    }

    @Override
    public void startedLeading() {
      leadership.begin();
      projections.reportAll();
      subscriptions.reportAll();
      jobs.leadershipChanged();
    }

    @Override
    public void stoppedLeading() {
      leadership.end();
      operations.groups().members().stoppedLeading();
      jobs.leadershipChanged();
    }

    @Override
    public void leaderChanged(String leader) {
      operations.discovery().leaderChanged();
      subscriptions.reportAll();
    }

    @Override
    public void membersChanged() {
      leadership.membersChanged();
    }

    @Override
    public void historyEndsAt(long head) {
      projections.dropStateBeyond(head);
    }

    @Override
    public void failed(Throwable cause) {
      onFailure.accept(cause);
    }
  }
}
