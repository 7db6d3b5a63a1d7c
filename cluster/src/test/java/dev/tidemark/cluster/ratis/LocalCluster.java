package dev.tidemark.cluster.ratis;

import static org.awaitility.Awaitility.await;

import dev.tidemark.cluster.ClusterMember;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.cluster.ledger.SampleAppends;
import dev.tidemark.log.event.Expectation;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.util.CodeInjectionForTesting;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Real nodes, with real Ratis, disks and loopback connections, in this JVM. */
final class LocalCluster implements BeforeEachCallback, AfterEachCallback {
  /** Several election timeouts: long enough for an election that should not happen. */
  static final Duration ELECTIONS = Duration.ofMillis(2500);

  private static final String ON_APPEND_ENTRIES = "RaftServerImpl.appendEntries";

  private final List<LocalNode> nodes = new CopyOnWriteArrayList<>();
  private final List<Integer> acknowledged = new ArrayList<>();
  private volatile BiPredicate<String, LogEntryProto> withheld = (node, entry) -> false;
  private @Nullable Path directory;
  private int lastNumber;

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    directory = Files.createTempDirectory("tidemark-cluster");
    Awaitility.setDefaultTimeout(Duration.ofSeconds(60));
    Awaitility.setDefaultPollDelay(Duration.ZERO);
    Awaitility.setDefaultPollInterval(Duration.ofMillis(20));
    Awaitility.pollInSameThread();
    Awaitility.doNotCatchUncaughtExceptionsByDefault();
    CodeInjectionForTesting.put(
        ON_APPEND_ENTRIES,
        (node, leader, arguments) -> {
          for (LogEntryProto entry : ((AppendEntriesRequestProto) arguments[1]).getEntriesList()) {
            if (withheld.test(node.toString(), entry)) {
              throw new IllegalStateException("the test withholds this entry");
            }
          }
          return true;
        });
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    CodeInjectionForTesting.remove(ON_APPEND_ENTRIES);
    stopAll();
    Awaitility.reset();
    Directories.delete(Objects.requireNonNull(directory));
  }

  /** Starts a new cluster, and waits until every node votes. One node has no {@code --peers}. */
  List<LocalNode> found(int size) throws IOException {
    for (int i = 0; i < size; i++) {
      newNode();
    }
    for (LocalNode node : nodes) {
      node.flags(size == 1 ? Map.of() : addresses(), false).start();
    }
    append(1);
    for (LocalNode node : nodes) {
      await().until(node::isWhole);
      node.freshEvents();
    }
    return List.copyOf(nodes);
  }

  /** Starts a node with {@code --join}. */
  LocalNode joiner() throws IOException {
    return newNode().flags(addresses(), true).start();
  }

  LocalNode newNode() {
    String id = "n" + (nodes.size() + 1);
    var node = new LocalNode(id, Objects.requireNonNull(directory).resolve(id), freeAddress());
    nodes.add(node);
    return node;
  }

  /**
   * Below the ephemeral ports, so that no outgoing connection takes it while its node is down. Each
   * of the tests' three JVMs takes every third port.
   */
  private InetSocketAddress freeAddress() {
    while (true) {
      int port =
          3 * ThreadLocalRandom.current().nextInt(740, 3_300) + Integer.getInteger("fork", 0) % 3;
      try (var free = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        if (nodes.stream().noneMatch(node -> node.address.getPort() == port)) {
          return new InetSocketAddress(free.getInetAddress(), port);
        }
      } catch (IOException taken) {
        // Another port is tried.
      }
    }
  }

  Map<String, InetSocketAddress> addresses() {
    var addresses = new HashMap<String, InetSocketAddress>();
    nodes.forEach(node -> addresses.put(node.id, node.address));
    return addresses;
  }

  List<LocalNode> nodes() {
    return List.copyOf(nodes);
  }

  List<LocalNode> others(LocalNode node) {
    return nodes.stream().filter(other -> !other.equals(node)).toList();
  }

  void stopAll() throws IOException {
    for (LocalNode node : nodes) {
      node.stop();
    }
  }

  void assertNoLeaderIsElected() {
    await().failFast("a leader was elected", this::hasLeader).during(ELECTIONS).until(() -> true);
  }

  private boolean hasLeader() {
    return nodes.stream().anyMatch(LocalNode::leads);
  }

  LocalNode leader() {
    return await()
        .until(
            () ->
                nodes.stream()
                    .filter(LocalNode::leads)
                    .max(Comparator.comparingLong(node -> node.description().getTerm())),
            Optional::isPresent)
        .orElseThrow();
  }

  void makeLeader(LocalNode node) {
    await()
        .ignoreExceptions()
        .until(
            () ->
                leader().parts().consensus().membership().transfer(node.id).join() && node.leads());
  }

  /** From now on a node refuses any request that carries an entry which is withheld from it. */
  void withhold(BiPredicate<String, LogEntryProto> fromNode) {
    withheld = fromNode;
  }

  void withhold(LocalNode node, Predicate<LogEntryProto> entries) {
    withhold((id, entry) -> id.equals(node.id) && entries.test(entry));
  }

  void withholdNothing() {
    withhold((id, entry) -> false);
  }

  /** Commits events, each in a Raft entry of its own, with whoever leads. */
  void append(int count) {
    for (int i = 0; i < count; i++) {
      var append = SampleAppends.numbered("s", Expectation.ANY, ++lastNumber);
      await().ignoreExceptions().until(() -> leader().append(append).join() != null);
      acknowledged.add(lastNumber);
    }
  }

  /** The numbers of the events that have been committed. */
  List<Integer> acknowledged() {
    return List.copyOf(acknowledged);
  }

  /** Takes a snapshot, and waits until the running nodes' Raft logs have lost all before it. */
  void snapshotAndPurge() {
    long before = leader().raft().getRaftLog().getLastCommittedIndex();
    for (int i = 0; i < 2; i++) {
      await()
          .ignoreExceptions()
          .until(() -> leader().parts().sealing().seal(true, soon()).join() != null);
    }
    for (LocalNode node : nodes) {
      await().until(() -> !node.isRunning() || node.raftFiles().get(0).firstIndex() > before + 1);
    }
  }

  /** Asks the leader once for these members. */
  CompletableFuture<Boolean> beginChange(List<ClusterMember> wanted) {
    LocalNode leader = leader();
    return leader.parts().consensus().membership().change(leader.members(), wanted);
  }

  /** Asks for these members until the change is complete, as the command line does. */
  void change(List<ClusterMember> wanted) {
    await().ignoreExceptions().until(() -> beginChange(wanted).get(30, TimeUnit.SECONDS));
  }

  /** The present members, with one added or changed. */
  List<ClusterMember> with(ClusterMember member) {
    var members = new ArrayList<>(without(member.id()));
    members.add(member);
    return members;
  }

  List<ClusterMember> without(String id) {
    return leader().members().stream().filter(member -> !member.id().equals(id)).toList();
  }

  static long soon() {
    return System.nanoTime() + TimeUnit.SECONDS.toNanos(3);
  }
}
