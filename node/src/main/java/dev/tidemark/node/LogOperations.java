package dev.tidemark.node;

import dev.tidemark.node.admin.BackupSource;
import dev.tidemark.node.admin.CatalogAdmin;
import dev.tidemark.node.admin.ClockControl;
import dev.tidemark.node.admin.MembershipChanges;
import dev.tidemark.node.admin.ModelSource;
import dev.tidemark.node.admin.Rebuilds;
import dev.tidemark.node.admin.Trials;
import dev.tidemark.node.admin.UserAccounts;
import dev.tidemark.node.admin.WebhookDefinitions;
import dev.tidemark.node.append.Appends;
import dev.tidemark.node.append.Merges;
import dev.tidemark.node.append.Waits;
import dev.tidemark.node.erasure.ErasureOrders;
import dev.tidemark.node.erasure.ErasureReports;
import dev.tidemark.node.group.ConsumerGroups;
import dev.tidemark.node.query.Queries;
import dev.tidemark.node.query.Watches;
import dev.tidemark.node.read.Reads;
import dev.tidemark.node.read.StreamListing;
import dev.tidemark.node.read.SubscriptionStarter;
import dev.tidemark.node.retention.Removals;
import dev.tidemark.node.retention.StorageControl;
import dev.tidemark.node.schedule.ScheduleCalls;
import dev.tidemark.node.status.ClusterDiscovery;
import dev.tidemark.node.status.NodeMonitor;
import dev.tidemark.node.status.NodeReports;
import dev.tidemark.node.status.StatusReports;

/**
 * All that a protocol can ask of one log. Each service of a protocol is handed the ones it needs.
 */
public record LogOperations(
    Appends appends,
    Waits waits,
    Merges merges,
    ScheduleCalls schedules,
    Reads reads,
    StreamListing streams,
    SubscriptionStarter subscriptions,
    ConsumerGroups groups,
    Queries queries,
    Watches watches,
    Removals removals,
    ErasureOrders erasureOrders,
    ErasureReports erasureReports,
    StorageControl storage,
    CatalogAdmin catalog,
    Rebuilds rebuilds,
    Trials trials,
    WebhookDefinitions webhooks,
    UserAccounts users,
    MembershipChanges membership,
    ClockControl clockControl,
    BackupSource backups,
    ModelSource models,
    ClusterDiscovery discovery,
    NodeReports nodes,
    StatusReports status,
    NodeMonitor monitor) {}
