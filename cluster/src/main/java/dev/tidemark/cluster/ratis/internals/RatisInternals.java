package dev.tidemark.cluster.ratis.internals;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.util.LifeCycle;
import org.apache.ratis.util.TimeoutScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Reaches the members of a server that Ratis does not make public. All are looked up when this
 * class loads, so a release of Ratis that lacks one fails at the first start, not in some later
 * election.
 *
 * <p>The caller holds the division's monitor, which is Ratis's own lock, to change anything in it.
 */
public final class RatisInternals {
  private static final String REASON = "Tidemark";
  private static final Class<?> SERVER = type("RaftServerImpl");
  private static final Class<?> ROLE = type("RoleInfo");
  private static final Class<?> STATE = type("ServerState");

  private static final Field LIFE_CYCLE_OF_SERVER = field(SERVER, "lifeCycle");
  private static final Field ROLE_OF_SERVER = field(SERVER, "role");
  private static final Field STATE_OF_SERVER = field(SERVER, "state");
  private static final Field TRANSFER_OF_SERVER = field(SERVER, "transferLeadership");
  private static final Field TRANSFER_TIMER = field(type("TransferLeadership"), "scheduler");
  private static final Field OLD_MEMBERS = field(type("RaftConfigurationImpl"), "oldConf");
  private static final Field REPLICAS = field(type("PeerConfiguration"), "listeners");
  private static final Method FOLLOW =
      method(SERVER, "changeToFollowerAndPersistMetadata", long.class, boolean.class, Object.class);
  private static final Method SET_ROLE = method(ROLE, "transitionRole", RaftPeerRole.class);
  private static final Method TIMER = method(ROLE, "getFollowerState");
  private static final Method START_TIMER =
      method(ROLE, "startFollowerState", SERVER, Object.class);
  private static final Method STOP_TIMER = method(ROLE, "shutdownFollowerState");
  private static final Method VOTED_FOR = method(STATE, "getVotedFor");
  private static final Method GRANT_VOTE = method(STATE, "grantVote", RaftPeerId.class);
  private static final Method STORE_VOTE = method(STATE, "persistMetadata");
  private static final Class<?> NEWS = type("FollowerState$UpdateType");
  private static final Method RESET_TIMER =
      method(type("FollowerState"), "updateLastRpcTime", NEWS);

  /** The kind of news that begins and ends no work. */
  private static final Object MERE_NOTICE =
      read(field(NEWS, "INSTALL_SNAPSHOT_NOTIFICATION"), NEWS);

  private static final Method CATCH_UP = method(type("FollowerInfoImpl"), "catchUp");

  private RatisInternals() {}

  /** Makes a division that has just started a running follower, which answers vote requests. */
  public static void runAsFollower(RaftServer.Division division) throws IOException {
    if (division.getInfo().isListener()) {
      invoke(SET_ROLE, read(ROLE_OF_SERVER, division), RaftPeerRole.FOLLOWER);
    }
    ((LifeCycle) read(LIFE_CYCLE_OF_SERVER, division))
        .compareAndTransition(LifeCycle.State.STARTING, LifeCycle.State.RUNNING);
  }

  public static boolean hasElectionTimer(RaftServer.Division division) throws IOException {
    return invoke(TIMER, read(ROLE_OF_SERVER, division)) instanceof Optional<?> timer
        && timer.isPresent();
  }

  /** Starts the election timeout over, as a heartbeat does. It needs no lock. */
  public static void resetElectionTimer(RaftServer.Division division) throws IOException {
    if (invoke(TIMER, read(ROLE_OF_SERVER, division)) instanceof Optional<?> timer
        && timer.isPresent()) {
      invoke(RESET_TIMER, timer.get(), MERE_NOTICE);
    }
  }

  public static void startElectionTimer(RaftServer.Division division) throws IOException {
    invoke(START_TIMER, read(ROLE_OF_SERVER, division), division, REASON);
  }

  public static void stopElectionTimer(RaftServer.Division division) throws IOException {
    invoke(STOP_TIMER, read(ROLE_OF_SERVER, division));
  }

  /** Moves to the term and stores the vote. False if this node has voted for another in it. */
  public static boolean vote(RaftServer.Division division, long term, RaftPeerId candidate)
      throws IOException {
    invoke(FOLLOW, division, term, true, REASON);
    Object state = read(STATE_OF_SERVER, division);
    Object earlier = invoke(VOTED_FOR, state);
    if (earlier != null && !earlier.equals(candidate)) {
      return false;
    }
    invoke(GRANT_VOTE, state, candidate);
    invoke(STORE_VOTE, state);
    return true;
  }

  /** Replaces, in memory only, the replicas that a joint configuration lists as the old ones. */
  public static void setOldReplicas(RaftConfiguration joint, Collection<RaftPeer> replicas) {
    try {
      REPLICAS.set(
          read(OLD_MEMBERS, joint),
          replicas.stream().collect(Collectors.toUnmodifiableMap(RaftPeer::getId, peer -> peer)));
    } catch (IllegalAccessException e) {
      throw changed(e);
    }
  }

  /**
   * A leader refuses writes until its handover has ended or timed out. Ratis times that by the wall
   * clock, so a clock that is set back meanwhile would stop the cluster for as long as the step.
   */
  public static void timeHandoversMonotonically(RaftServer.Division division) {
    try {
      TRANSFER_TIMER.set(read(TRANSFER_OF_SERVER, division), TimeoutScheduler.getInstance());
    } catch (IllegalAccessException e) {
      throw changed(e);
    }
  }

  public static void markCaughtUp(FollowerInfo follower) throws IOException {
    invoke(CATCH_UP, follower);
  }

  static @Nullable Object invoke(Method method, Object target, Object... arguments)
      throws IOException {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw new IOException(e.getCause());
    } catch (IllegalAccessException e) {
      throw changed(e);
    }
  }

  static Object read(Field field, Object target) {
    try {
      return Objects.requireNonNull(field.get(target));
    } catch (IllegalAccessException e) {
      throw changed(e);
    }
  }

  static Class<?> type(String name) {
    return typeIn("impl", name);
  }

  static Class<?> typeIn(String folder, String name) {
    try {
      return Class.forName("org.apache.ratis.server." + folder + "." + name);
    } catch (ClassNotFoundException e) {
      throw changed(e);
    }
  }

  static Field field(Class<?> type, String name) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw changed(e);
    }
  }

  static Method method(Class<?> type, String name, Class<?>... parameters) {
    try {
      Method method = type.getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      return method;
    } catch (NoSuchMethodException e) {
      throw changed(e);
    }
  }

  static LinkageError changed(ReflectiveOperationException cause) {
    return new LinkageError("Ratis has changed", cause);
  }
}
