package dev.tidemark.client;

import dev.tidemark.client.internal.transport.Transport;
import dev.tidemark.client.internal.transport.UnaryOperation;
import dev.tidemark.v1.AddNodeRequest;
import dev.tidemark.v1.BackupsGrpc;
import dev.tidemark.v1.ClockRequest;
import dev.tidemark.v1.ClockResponse;
import dev.tidemark.v1.ClusterGrpc;
import dev.tidemark.v1.CreateLogRequest;
import dev.tidemark.v1.DeleteLogRequest;
import dev.tidemark.v1.DeletePolicyRequest;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.FindLeaderRequest;
import dev.tidemark.v1.FindLeaderResponse;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupInfo;
import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.ListGroupsRequest;
import dev.tidemark.v1.ListLogsRequest;
import dev.tidemark.v1.ListPoliciesRequest;
import dev.tidemark.v1.ListPropagatorsRequest;
import dev.tidemark.v1.ListUsersRequest;
import dev.tidemark.v1.Log;
import dev.tidemark.v1.LogsGrpc;
import dev.tidemark.v1.MoveLogRequest;
import dev.tidemark.v1.NodeRequest;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.PoisonRequest;
import dev.tidemark.v1.PoliciesGrpc;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.PreviewRebuildRequest;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.PropagatorRequest;
import dev.tidemark.v1.PropagatorResponse;
import dev.tidemark.v1.PropagatorsGrpc;
import dev.tidemark.v1.PutSubscriptionRequest;
import dev.tidemark.v1.PutUserRequest;
import dev.tidemark.v1.PutWebhookRequest;
import dev.tidemark.v1.ReadModelRequest;
import dev.tidemark.v1.ReadModelResponse;
import dev.tidemark.v1.ReadSegmentRequest;
import dev.tidemark.v1.ReadSegmentResponse;
import dev.tidemark.v1.ReplaceSubscriptionRequest;
import dev.tidemark.v1.StatusRequest;
import dev.tidemark.v1.StatusResponse;
import dev.tidemark.v1.SubscriptionsGrpc;
import dev.tidemark.v1.TakeSnapshotRequest;
import dev.tidemark.v1.TakeSnapshotResponse;
import dev.tidemark.v1.Token;
import dev.tidemark.v1.TokenRequest;
import dev.tidemark.v1.User;
import dev.tidemark.v1.UserRequest;
import dev.tidemark.v1.UsersGrpc;
import io.grpc.MethodDescriptor;
import java.util.List;
import java.util.function.Consumer;

/**
 * Defines and operates nodes, logs, policies and propagators. Each call blocks, is repeated on
 * other nodes until the client's deadline, and throws {@link RejectedException} or {@link
 * UnavailableException}.
 */
public final class Admin {
  private final Transport transport;

  private final Consumer<String> onWarning;

  Admin(Transport transport) {
    this(
        transport,
        warning ->
            System.getLogger(Admin.class.getName()).log(System.Logger.Level.WARNING, warning));
  }

  private Admin(Transport transport, Consumer<String> onWarning) {
    this.transport = transport;
    this.onWarning = onWarning;
  }

  /**
   * A copy that hands on the server's warnings, such as what a rebuild loses. By default they are
   * logged through {@link System.Logger}.
   */
  public Admin onWarning(Consumer<String> callback) {
    return new Admin(transport, callback);
  }

  /** The leader's view of the cluster or, when there is no leader, one node's. */
  public StatusResponse status() {
    return call(ClusterGrpc.getGetStatusMethod(), StatusRequest.getDefaultInstance());
  }

  /** What one node believes about the leader. It needs no quorum. */
  public FindLeaderResponse findLeader() {
    return call(ClusterGrpc.getFindLeaderMethod(), FindLeaderRequest.getDefaultInstance());
  }

  /** Adds a node that was started with {@code --join} as a voter, or makes a replica one. */
  public void addVoter(String id, String raftAddress) {
    call(ClusterGrpc.getAddNodeMethod(), addNodeRequest(id, raftAddress).build());
  }

  /** Adds a node that was started with {@code --join} as a replica, which never votes. */
  public void addReplica(String id, String raftAddress) {
    call(ClusterGrpc.getAddNodeMethod(), addNodeRequest(id, raftAddress).setReplica(true).build());
  }

  /** Refused if the voters that remain would have no quorum now. */
  public void removeNode(String id) {
    change(ClusterGrpc.getRemoveNodeMethod(), node(id), Error.Reason.UNKNOWN_NODE);
  }

  /** Makes that voter the leader. */
  public void transferLeadership(String id) {
    call(ClusterGrpc.getTransferLeadershipMethod(), node(id));
  }

  /**
   * Creates a log, and returns once it takes appends. If it exists, nothing changes.
   *
   * @param nodes the ids of the nodes that hold it. If there are none, the three running nodes with
   *     the fewest logs do.
   */
  public Log createLog(String name, String... nodes) {
    return call(
        LogsGrpc.getCreateLogMethod(),
        CreateLogRequest.newBuilder().setName(name).addAllNodes(List.of(nodes)).build());
  }

  /** The logs in which the caller has a role: "default" first, and then by name. */
  public List<Log> listLogs() {
    return call(LogsGrpc.getListLogsMethod(), ListLogsRequest.getDefaultInstance()).getLogsList();
  }

  /** Deletes a log with its events, its definitions, and every user's roles in it. */
  public void deleteLog(String name) {
    change(
        LogsGrpc.getDeleteLogMethod(),
        DeleteLogRequest.newBuilder().setName(name).build(),
        Error.Reason.UNKNOWN_LOG);
  }

  /**
   * Moves one node's copy of a log to another node, while appends go on. The move outlasts the
   * deadline: repeat the call to wait for it, or swap the two nodes to call it off.
   */
  public Log moveLog(String name, String from, String to) {
    return call(
        LogsGrpc.getMoveLogMethod(),
        MoveLogRequest.newBuilder().setName(name).setFrom(from).setTo(to).build());
  }

  /** Says that the clock is right after it leapt by more than a day, so events expire again. */
  public ClockResponse confirmClock() {
    return call(ClusterGrpc.getConfirmClockMethod(), ClockRequest.getDefaultInstance());
  }

  /** Sets a commit time that is in the future back to the clock, which must be right. */
  public ClockResponse resetClock() {
    return call(ClusterGrpc.getResetClockMethod(), ClockRequest.getDefaultInstance());
  }

  /** Creates or replaces a policy, and returns it as stored. */
  public Policy putPolicy(Policy policy) {
    return call(PoliciesGrpc.getPutPolicyMethod(), policy);
  }

  /** Every policy. */
  public List<Policy> listPolicies() {
    return call(PoliciesGrpc.getListPoliciesMethod(), ListPoliciesRequest.getDefaultInstance())
        .getPoliciesList();
  }

  /** Deletes a policy. Appends that are held keep the definition that they started with. */
  public void deletePolicy(String name) {
    var request = DeletePolicyRequest.newBuilder().setName(name).build();
    change(PoliciesGrpc.getDeletePolicyMethod(), request, Error.Reason.UNKNOWN_POLICY);
  }

  /**
   * Creates a JavaScript projection. A new source under the same name is built beside the old one,
   * which serves queries until the new one has caught up: see {@link Propagator#getRebuild}.
   */
  public void putProjection(String name, String source, OnError onError) {
    var projection = Projection.newBuilder().setName(name).setSource(source).setOnError(onError);
    putProjection(projection.build());
  }

  /** Creates or changes a projection, with all options. */
  public void putProjection(Projection projection) {
    call(ProjectionsGrpc.getPutProjectionMethod(), projection);
  }

  /**
   * Begins to build a projection again, from the events that the log still has. The present copy
   * serves until the new one has caught up.
   */
  public void rebuildProjection(String name) {
    call(ProjectionsGrpc.getRebuildProjectionMethod(), named(name));
  }

  /**
   * What a rebuild, a reset, a new version or a retry would lose, for a person. Empty if nothing.
   */
  public String previewRebuild(PreviewRebuildRequest request) {
    return UnaryOperation.call(transport, ProjectionsGrpc.getPreviewRebuildMethod(), request)
        .join()
        .getWarning();
  }

  /** A projection's definition, as it was put last. */
  public Projection getProjection(String name) {
    return call(ProjectionsGrpc.getGetProjectionMethod(), named(name));
  }

  /**
   * Creates a named subscription, or changes its {@code onError}. It keeps its filter and options.
   */
  public void putSubscription(String name, Filter filter, OnError onError) {
    var request = PutSubscriptionRequest.newBuilder().setName(name).setFilter(filter);
    putSubscription(request.setOnError(onError).build());
  }

  /** Creates or changes a named subscription, with its options and any change of its filter. */
  public void putSubscription(PutSubscriptionRequest request) {
    call(SubscriptionsGrpc.getPutSubscriptionMethod(), request);
  }

  /**
   * Lets the successor catch up, and then moves every policy from the old subscription to it. This
   * returns at once: the successor has a {@link Propagator#getReplacement} until it is done.
   */
  public void replaceSubscription(String old, String successor) {
    call(SubscriptionsGrpc.getReplaceSubscriptionMethod(), replacement(old, successor).build());
  }

  /** Calls a replacement off, if it is still under way. */
  public void cancelReplacement(String old, String successor) {
    call(
        SubscriptionsGrpc.getReplaceSubscriptionMethod(),
        replacement(old, successor).setCancel(true).build());
  }

  /**
   * Creates a named subscription whose events the leader posts to a URL on the server's allow-list,
   * signed with the secret; or changes all but its filter. A new one gets the events after the
   * given position.
   */
  public void putWebhook(
      String name, Filter filter, String url, String secret, long after, OnError onError) {
    var request =
        PutWebhookRequest.newBuilder()
            .setName(name)
            .setFilter(filter)
            .setUrl(url)
            .setSecret(secret)
            .setAfter(after);
    putWebhook(request.setOnError(onError).build());
  }

  /** Creates or changes a webhook, with all options. */
  public void putWebhook(PutWebhookRequest request) {
    call(SubscriptionsGrpc.getPutWebhookMethod(), request);
  }

  /** Creates a consumer group. Refused with WRONG_STATE if the name is taken. */
  public void createGroup(Group group) {
    change(GroupsGrpc.getCreateGroupMethod(), group, Error.Reason.WRONG_STATE);
  }

  /** Changes a group's settings, except for its stream and filter. Its members join again. */
  public void updateGroup(Group group) {
    call(GroupsGrpc.getUpdateGroupMethod(), group);
  }

  /** Every consumer group, with its members and progress. */
  public List<GroupInfo> listGroups() {
    return call(GroupsGrpc.getListGroupsMethod(), ListGroupsRequest.getDefaultInstance())
        .getGroupsList();
  }

  /** Every projection, named subscription and webhook, with its state and progress. */
  public List<Propagator> listPropagators() {
    var request = ListPropagatorsRequest.getDefaultInstance();
    return call(PropagatorsGrpc.getListPropagatorsMethod(), request).getPropagatorsList();
  }

  /** Stops a propagator where it is. Policies count it as down. */
  public void pause(String propagator) {
    call(PropagatorsGrpc.getPauseMethod(), named(propagator));
  }

  /** Ends a pause or a fault. After a fault, the faulting event is tried again. */
  public void resume(String propagator) {
    change(PropagatorsGrpc.getResumeMethod(), named(propagator), Error.Reason.WRONG_STATE);
  }

  /** Starts a propagator again from the beginning, forgetting state, faults and parked events. */
  public void reset(String propagator) {
    call(PropagatorsGrpc.getResetMethod(), named(propagator));
  }

  /** Deletes a projection or a named subscription. Refused while a policy names it. */
  public void deletePropagator(String propagator) {
    var method = PropagatorsGrpc.getDeletePropagatorMethod();
    change(method, named(propagator), Error.Reason.UNKNOWN_PROPAGATOR);
  }

  /** A propagator's faulting, parked and skipped events, in position order. */
  public List<PoisonEvent> listPoison(String propagator) {
    return call(PropagatorsGrpc.getListPoisonMethod(), named(propagator)).getEventsList();
  }

  /** Tries the faulting event and every parked one again. */
  public void retry(String propagator) {
    change(PropagatorsGrpc.getRetryMethod(), poison(propagator).build(), Error.Reason.WRONG_STATE);
  }

  /** Tries one faulting or parked event again. A projection folds its keys again to do so. */
  public void retry(String propagator, long position) {
    var request = poison(propagator).setPosition(position).build();
    change(PropagatorsGrpc.getRetryMethod(), request, Error.Reason.WRONG_STATE);
  }

  /**
   * Gives up on the faulting event and every parked one. Their appends stay unsatisfied. Each is
   * skipped by its position, so a repeated call cannot skip an event that failed meanwhile.
   */
  public void skip(String propagator) {
    for (PoisonEvent event : listPoison(propagator)) {
      if (event.getState() != PoisonEvent.State.SKIPPED) {
        skip(propagator, event.getPosition());
      }
    }
  }

  /** Gives up on one faulting or parked event. Its append stays unsatisfied. */
  public void skip(String propagator, long position) {
    var request = poison(propagator).setPosition(position).build();
    change(PropagatorsGrpc.getSkipMethod(), request, Error.Reason.WRONG_STATE);
  }

  /**
   * Creates a user, or replaces its roles in this client's log. An empty password keeps the one
   * that it has, if any.
   */
  public void putUser(User user, String password) {
    if (user.hasDefaultLog()) {
      var unused = listLogs(); // A node without logs refuses this, but would ignore the field.
    }
    call(
        UsersGrpc.getPutUserMethod(),
        PutUserRequest.newBuilder().setUser(user).setPassword(password).build());
  }

  /** Deletes a user with its tokens, and ends its calls. */
  public void deleteUser(String name) {
    change(
        UsersGrpc.getDeleteUserMethod(),
        UserRequest.newBuilder().setName(name).build(),
        Error.Reason.UNKNOWN_USER);
  }

  /** Every user, with its roles and the names of its tokens. */
  public List<User> listUsers() {
    return call(UsersGrpc.getListUsersMethod(), ListUsersRequest.getDefaultInstance())
        .getUsersList();
  }

  /**
   * Creates a token and returns its secret, which the server cannot show again. It replaces the
   * user's token of the same name.
   */
  public String createToken(String user, Token token) {
    return call(
            UsersGrpc.getCreateTokenMethod(),
            TokenRequest.newBuilder().setUser(user).setToken(token).build())
        .getSecret();
  }

  /** Ends a token, and the calls that were made with it. */
  public void revokeToken(String user, String name) {
    change(
        UsersGrpc.getRevokeTokenMethod(),
        TokenRequest.newBuilder().setUser(user).setToken(Token.newBuilder().setName(name)).build(),
        Error.Reason.UNKNOWN_USER);
  }

  /** Seals the log and describes it: the first step of {@code tidemark backup}. */
  public TakeSnapshotResponse takeSnapshot() {
    return call(BackupsGrpc.getTakeSnapshotMethod(), TakeSnapshotRequest.getDefaultInstance());
  }

  /** Some of the stored records of a snapshot's segment. */
  public ReadSegmentResponse readSegment(ReadSegmentRequest request) {
    return call(BackupsGrpc.getReadSegmentMethod(), request);
  }

  /** A part of a projection's query model, in its stored form. */
  public ReadModelResponse readModel(ReadModelRequest request) {
    return call(BackupsGrpc.getReadModelMethod(), request);
  }

  private static AddNodeRequest.Builder addNodeRequest(String id, String raftAddress) {
    return AddNodeRequest.newBuilder().setId(id).setRaftAddress(raftAddress);
  }

  private static ReplaceSubscriptionRequest.Builder replacement(String old, String successor) {
    return ReplaceSubscriptionRequest.newBuilder().setOld(old).setSuccessor(successor);
  }

  private static NodeRequest node(String id) {
    return NodeRequest.newBuilder().setId(id).build();
  }

  private static PropagatorRequest named(String name) {
    return PropagatorRequest.newBuilder().setName(name).build();
  }

  private static PoisonRequest.Builder poison(String name) {
    return PoisonRequest.newBuilder().setName(name);
  }

  private <Q, A> A call(MethodDescriptor<Q, A> method, Q request) {
    return warned(UnaryOperation.call(transport, method, request).join());
  }

  private <A> A warned(A answer) {
    if (answer instanceof PropagatorResponse response && !response.getWarning().isEmpty()) {
      onWarning.accept(response.getWarning());
    }
    return answer;
  }

  /**
   * Makes a change that cannot be made twice. If an attempt went unanswered and its repeat is
   * refused with {@code whenDone}, the first attempt worked, so the refusal counts as success.
   */
  private <Q> void change(MethodDescriptor<Q, ?> method, Q request, Error.Reason whenDone) {
    UnaryOperation<Q, ?> unary = UnaryOperation.call(transport, method, request);
    try {
      var unused = warned(unary.join());
    } catch (RejectedException rejected) {
      if (!unary.repeated || rejected.reason() != whenDone) {
        throw rejected;
      }
    }
  }
}
