package dev.tidemark.node;

import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.cluster.replica.Replica;
import dev.tidemark.log.EventLog;
import dev.tidemark.node.admin.BackupSource;
import dev.tidemark.node.admin.CatalogAdmin;
import dev.tidemark.node.admin.ClockControl;
import dev.tidemark.node.admin.MembershipChanges;
import dev.tidemark.node.admin.ModelSource;
import dev.tidemark.node.admin.RebuildLosses;
import dev.tidemark.node.admin.Rebuilds;
import dev.tidemark.node.admin.Trials;
import dev.tidemark.node.admin.UserAccounts;
import dev.tidemark.node.admin.WebhookDefinitions;
import dev.tidemark.node.api.LevelCheck;
import dev.tidemark.node.append.AppendObserver;
import dev.tidemark.node.append.Appends;
import dev.tidemark.node.append.Commits;
import dev.tidemark.node.append.LocalAppends;
import dev.tidemark.node.append.Merges;
import dev.tidemark.node.append.SlowAppends;
import dev.tidemark.node.append.Waits;
import dev.tidemark.node.erasure.ErasureOrders;
import dev.tidemark.node.erasure.ErasureReports;
import dev.tidemark.node.group.ConsumerGroups;
import dev.tidemark.node.group.GroupDefinitions;
import dev.tidemark.node.group.GroupMembers;
import dev.tidemark.node.group.GroupReports;
import dev.tidemark.node.leader.ApiLeaderCalls;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.node.query.Queries;
import dev.tidemark.node.query.ReturnedRows;
import dev.tidemark.node.query.Watches;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.node.read.Reads;
import dev.tidemark.node.read.StreamListing;
import dev.tidemark.node.read.SubscriptionStarter;
import dev.tidemark.node.retention.Removals;
import dev.tidemark.node.schedule.ScheduleCalls;
import dev.tidemark.node.status.ClusterDiscovery;
import dev.tidemark.node.status.NodeMonitor;
import dev.tidemark.node.status.NodeReports;
import dev.tidemark.node.status.PropagatorReports;
import dev.tidemark.node.status.RaftMonitor;
import dev.tidemark.node.status.StatusReports;
import dev.tidemark.runtime.Clock;
import dev.tidemark.subscriptions.group.RunningGroups;

/** Builds a log's operations, and hands each of them only the parts that it uses. */
final class OperationWiring {
  private final LogParts parts;
  private final BackgroundJobs jobs;
  private final Replica.Parts replica;
  private final EventLog log;
  private final Ledger ledger;
  private final ReadBarrier barrier;
  private final ReadPool readPool;
  private final ApiLeaderCalls leaderCalls;
  private final LevelCheck levels;
  private final Clock clock;

  OperationWiring(LogParts parts, BackgroundJobs jobs) {
    this.parts = parts;
    this.jobs = jobs;
    replica = parts.replica();
    log = parts.log();
    ledger = replica.ledger();
    barrier = replica.barrier();
    readPool = parts.readPool();
    leaderCalls = parts.leaderCalls();
    levels = parts.levels();
    clock = parts.clock();
  }

  /**
   * Call it once, since the operations register their calls between nodes. Each that needs closing
   * is added to one of the two lists, by whether it closes before or after the replica.
   */
  LogOperations build(
      LogSettings settings,
      Merges merges,
      AppendObserver observer,
      OpenParts beforeReplica,
      OpenParts afterReplica) {
    var reads = new Reads(log, parts.consensus(), ledger, barrier, readPool);
    Queries queries = queries(reads);
    var rows =
        new ReturnedRows(
            queries,
            parts.projections(),
            parts.leadership(),
            ledger,
            levels,
            leaderCalls,
            parts.environment());
    var waits =
        new Waits(
            log, parts.leadership(), rows, observer, ledger, barrier, leaderCalls, readPool, clock);
    Appends appends =
        appends(waits, rows, merges, new SlowAppends(settings.slowAppend(), clock), observer);
    CatalogAdmin catalog = afterReplica.add(catalogAdmin());
    var discovery =
        new ClusterDiscovery(
            parts.consensus(),
            parts.membership(),
            ledger,
            replica.probe(),
            settings.cluster().log());
    NodeReports nodes = nodeReports();
    var removals = new Removals(log, reads, appends, readPool);
    var erasures = new ErasureReports(log, ledger, jobs.storage(), barrier, readPool);
    return new LogOperations(
        appends,
        waits,
        merges,
        new ScheduleCalls(log, appends, reads, readPool),
        reads,
        new StreamListing(log, reads, readPool),
        subscriptionStarter(reads),
        consumerGroups(catalog, discovery),
        queries,
        beforeReplica.add(watches(queries, reads)),
        removals,
        new ErasureOrders(removals, appends, erasures, levels, readPool),
        erasures,
        jobs.storage(),
        catalog,
        new Rebuilds(
            new RebuildLosses(log, parts.projections()),
            catalog,
            ledger,
            barrier,
            readPool,
            parts.scheduler()),
        new Trials(parts.projections(), ledger, levels),
        new WebhookDefinitions(catalog, settings.webhookTargets(), settings.secretKey(), levels),
        afterReplica.add(userAccounts(catalog)),
        membershipChanges(),
        new ClockControl(log, replica.committer(), barrier, replica.upgrades(), leaderCalls),
        backupSource(),
        new ModelSource(log, parts.projections(), ledger, barrier, readPool, parts.scheduler()),
        discovery,
        nodes,
        statusReports(nodes),
        nodeMonitor());
  }

  private Appends appends(
      Waits waits, ReturnedRows rows, Merges merges, SlowAppends slow, AppendObserver observer) {
    var commits =
        new Commits(
            log,
            parts.leadership(),
            ledger,
            replica.committer(),
            barrier,
            parts.disk(),
            leaderCalls,
            readPool,
            clock);
    var local =
        new LocalAppends(
            log,
            merges,
            jobs.spool(),
            jobs.lastCatalog(),
            parts.consensus(),
            replica.time(),
            clock);
    return new Appends(
        commits, waits, rows, local, parts.uncommittedMemory(), levels, slow, observer, clock);
  }

  private SubscriptionStarter subscriptionStarter(Reads reads) {
    return new SubscriptionStarter(
        log, parts.subscriptions(), reads, parts.consensus(), ledger, barrier, readPool, clock);
  }

  private ConsumerGroups consumerGroups(CatalogAdmin catalog, ClusterDiscovery discovery) {
    RunningGroups running = parts.subscriptions().groups();
    Leadership leadership = parts.leadership();
    var definitions = new GroupDefinitions(log, catalog, ledger, barrier, readPool);
    return new ConsumerGroups(
        definitions,
        new GroupReports(log, leadership, running, ledger, barrier, leaderCalls, readPool, clock),
        new GroupMembers(
            log, leadership, running, definitions, discovery, parts.consensus(), barrier, clock));
  }

  private Queries queries(Reads reads) {
    return new Queries(
        parts.leadership(),
        parts.projections(),
        reads,
        parts.consensus(),
        ledger,
        barrier,
        leaderCalls,
        readPool,
        parts.scheduler());
  }

  private Watches watches(Queries queries, Reads reads) {
    return new Watches(
        queries, parts.projections(), reads, parts.consensus(), readPool, parts.scheduler());
  }

  private CatalogAdmin catalogAdmin() {
    return new CatalogAdmin(
        log, parts.projections(), ledger, barrier, replica.proposals(), readPool, levels);
  }

  private UserAccounts userAccounts(CatalogAdmin catalog) {
    return new UserAccounts(
        catalog,
        jobs.lastCatalog(),
        parts.consensus(),
        ledger,
        barrier,
        replica.time(),
        parts.scheduler());
  }

  private MembershipChanges membershipChanges() {
    return new MembershipChanges(
        parts.consensus(),
        parts.membership(),
        parts.peers(),
        barrier,
        replica.upgrades(),
        replica.probe(),
        replica.handover(),
        leaderCalls,
        parts.scheduler());
  }

  private BackupSource backupSource() {
    return new BackupSource(
        log, replica.committer(), barrier, replica.snapshots(), leaderCalls, readPool, clock);
  }

  private NodeReports nodeReports() {
    return new NodeReports(
        log,
        parts.consensus(),
        parts.membership(),
        replica.probe(),
        replica.time(),
        replica.upgrades());
  }

  private StatusReports statusReports(NodeReports nodes) {
    var propagators = new PropagatorReports(parts.projections(), jobs.webhooks(), clock);
    return new StatusReports(
        log, ledger, nodes, propagators, parts.leadership(), barrier, leaderCalls, clock);
  }

  private NodeMonitor nodeMonitor() {
    var raft =
        new RaftMonitor(
            parts.consensus(),
            parts.membership(),
            replica.appliedIndex(),
            replica.snapshots(),
            parts.disk());
    return new NodeMonitor(
        log,
        parts.leadership(),
        parts.projections(),
        parts.consensus(),
        ledger,
        replica.time(),
        raft,
        jobs.schedules(),
        jobs.archiver());
  }
}
