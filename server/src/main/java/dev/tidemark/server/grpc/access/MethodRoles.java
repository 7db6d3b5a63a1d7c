package dev.tidemark.server.grpc.access;

import dev.tidemark.node.api.Grants;
import dev.tidemark.policy.catalog.LogRules;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The role that each method needs before it looks at a request. A method that is not listed needs
 * the admin role.
 */
public final class MethodRoles {
  private static final String NATIVE = "tidemark.v1.";
  private static final String KURRENT = "event_store.client.";

  /** KurrentDB's clients look for a node before they send credentials. */
  private static final Set<String> OPEN =
      Set.of(
          KURRENT + "gossip.Gossip/Read",
          KURRENT + "server_features.ServerFeatures/GetSupportedMethods");

  /**
   * Any user may call these. They either check each request against the caller's streams, or reveal
   * only the API and the nodes' addresses.
   */
  private static final Set<String> ANY_USER =
      Stream.of(
              methods(
                  NATIVE + "Streams",
                  "Append",
                  "AppendPipeline",
                  "Read",
                  "ReadPipeline",
                  "ListStreams"),
              methods(NATIVE + "Subscriptions", "Subscribe", "Consume"),
              methods(NATIVE + "Groups", "ListGroups", "Join"),
              methods(NATIVE + "Projections", "Query", "Watch"),
              methods(NATIVE + "Policies", "Await"),
              methods(NATIVE + "Schedules", "PutSchedule", "CancelSchedule", "ListSchedules"),
              methods(NATIVE + "Retention", "DescribeStream", "SetMetadata", "DeleteStream"),
              methods(NATIVE + "Cluster", "FindLeader", "ListNodes"),
              methods(NATIVE + "Logs", "ListLogs"),
              methods("grpc.reflection.v1.ServerReflection", "ServerReflectionInfo"),
              methods("grpc.reflection.v1alpha.ServerReflection", "ServerReflectionInfo"),
              methods(
                  KURRENT + "streams.Streams",
                  "Read",
                  "Append",
                  "BatchAppend",
                  "Delete",
                  "Tombstone"),
              methods(
                  KURRENT + "persistent_subscriptions.PersistentSubscriptions",
                  "Read",
                  "GetInfo",
                  "List"),
              methods(KURRENT + "projections.Projections", "State", "Result"),
              methods(
                  "kurrentdb.protocol.v2.streams.StreamsService", "AppendSession", "AppendRecords"))
          .flatMap(names -> names)
          .collect(Collectors.toUnmodifiableSet());

  private static final Set<String> MONITOR =
      Set.of(
          NATIVE + "Cluster/GetStatus",
          NATIVE + "Policies/ListPolicies",
          NATIVE + "Propagators/ListPropagators",
          NATIVE + "Retention/GetStorage",
          KURRENT + "projections.Projections/Statistics");

  /** These decide what nodes hold, so the admin of one log may not call them. */
  private static final Set<String> PLACING =
      methods(NATIVE + "Cluster", "AddNode", "RemoveNode", "TransferLeadership")
          .collect(Collectors.toUnmodifiableSet());

  private MethodRoles() {}

  private static Stream<String> methods(String service, String... names) {
    return Stream.of(names).map(name -> service + "/" + name);
  }

  /** Whether it needs no credentials. In process ListNodes needs none, since it answers gossip. */
  static boolean isOpen(String method, boolean inProcess) {
    return OPEN.contains(method) || (inProcess && method.equals(NATIVE + "Cluster/ListNodes"));
  }

  /** Whether the node that takes the call answers it, whichever log it names. */
  public static boolean isClusterWide(String method) {
    return method.startsWith(NATIVE + "Users/")
        || method.startsWith(NATIVE + "Logs/")
        || PLACING.contains(method);
  }

  /** Returns the grants that the method goes by. */
  static Grants require(String method, Grants caller, String log) {
    Grants grants = isClusterWide(method) ? caller : caller.in(log);
    if (!LogRules.isDefault(grants.log())) {
      grants.requireAnyRole();
    }
    if (MONITOR.contains(method)) {
      grants.requireMonitor(method);
    } else if (!ANY_USER.contains(method)) {
      grants.requireAdmin(method);
    }
    return grants;
  }

  static boolean isKurrent(String method) {
    return method.startsWith(KURRENT) || method.startsWith("kurrentdb.");
  }
}
