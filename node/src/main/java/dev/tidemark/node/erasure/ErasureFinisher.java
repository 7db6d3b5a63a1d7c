package dev.tidemark.node.erasure;

import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.commit.LeaderRouter;
import dev.tidemark.cluster.ledger.Command;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.event.Correlation;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.log.index.ErasureIndex.Notice;
import dev.tidemark.log.index.ErasureIndex.Order;
import dev.tidemark.log.retention.ErasedEvents;
import dev.tidemark.node.leader.LeaderTerm;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.node.retention.StorageControl;
import dev.tidemark.policy.catalog.ErasureRules;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Repair;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.v1.NodeStorage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sees erasures through, on the leader. It orders follow-ups for what was derived from erased
 * events, and ends each record once every node is done. All that it does can be repeated, and it
 * keeps nothing that a later leader needs.
 */
public final class ErasureFinisher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ErasureFinisher.class);
  private static final Duration POLL = Duration.ofMillis(200);
  private static final int ENDED_TOGETHER = 256;

  private final EventLog log;
  private final Leadership leadership;
  private final Ledger ledger;
  private final Committer committer;
  private final StorageControl storage;
  private final Environment environment;
  private final Loop loop;

  // Only the loop uses these. They hold for one term.
  private @Nullable LeaderTerm term;
  private long endedThrough;

  /** What was derived from the events of the orders through here has had its follow-ups. */
  private long searchedThrough;

  /** The users' erasures whose records end next. It stays the same while later ones keep coming. */
  private List<Order> ending = List.of();

  public ErasureFinisher(
      EventLog log,
      Leadership leadership,
      Ledger ledger,
      Committer committer,
      StorageControl storage,
      Environment environment) {
    this.log = log;
    this.leadership = leadership;
    this.ledger = ledger;
    this.committer = committer;
    this.storage = storage;
    this.environment = environment;
    loop = environment.scheduler().every(NodeThread.ERASURES, POLL, this::step);
  }

  public void start() {
    loop.start();
  }

  private void step() {
    LeaderTerm now = leadership.current();
    try {
      if (now == null || log.erased().lastOrder() == 0) {
        return;
      } else if (!now.equals(term)) {
        List<Event> last =
            ErasureReach.read(
                log,
                log.head(),
                true,
                new QueryItem(List.of(ErasureEvents.FINISHED), List.of()),
                1);
        endedThrough = last.isEmpty() ? 0 : ErasureEnd.of(last.get(0)).erasure();
        searchedThrough = endedThrough;
        ending = List.of();
        term = now;
      }
      search();
      endRecords();
    } catch (RuntimeException e) {
      LOG.debug("An erasure has to wait", e);
    }
  }

  /**
   * A projection has emitted all that it will for an erased event once it has finished its repair.
   */
  private void search() {
    long head = log.head();
    long repaired = Math.min(head, repairedThrough(ledger.catalog()));
    for (Order order : log.erased().orders(searchedThrough, repaired)) {
      if (order.body().everywhere()) {
        followUpDerived(order);
      }
      searchedThrough = order.position();
    }
  }

  private static long repairedThrough(Catalog catalog) {
    var repairs = new ArrayList<Repair>();
    for (Propagator entry : catalog.getPropagatorsMap().values()) {
      Stream.of(entry, entry.getNext())
          .filter(version -> !Repairs.isHalted(version, entry.getPaused()))
          .forEach(version -> repairs.addAll(Repairs.unfinished(version)));
    }
    return Repairs.clearOfErasuresThrough(repairs);
  }

  private void followUpDerived(Order order) {
    ErasedEvents erased = log.erased();
    var sources = new ArrayList<ErasedEvents.Remains>();
    for (Notice notice :
        erased.notices(log.appendAt(order.position()).first() - 1, order.position())) {
      for (long position : erased.positionsOf(notice)) {
        sources.add(erased.remainsAt(position));
        if (sources.size() == ErasureOrder.MAX_STREAMS) {
          followUpDerived(order, sources);
          sources.clear();
        }
      }
    }
    followUpDerived(order, sources);
  }

  private void followUpDerived(Order order, List<ErasedEvents.Remains> sources) {
    followUp(
        order,
        log.erased().derivedFrom(sources, log.head()).stream()
            .filter(this::mayBePersonal)
            .toList());
  }

  private boolean mayBePersonal(long derived) {
    Event event = log.erased().storedAt(derived);
    String emitter = event == null ? "" : Correlation.emitterIn(event.body().metadata());
    return !ledger
        .catalog()
        .getPropagatorsOrDefault(emitter, Propagator.getDefaultInstance())
        .getNoPersonalData();
  }

  /** Erases those of the events that are not erased yet. */
  private void followUp(Order order, List<Long> positions) {
    List<Long> left = positions.stream().filter(position -> !isErased(position)).toList();
    ErasureOrder.followUps(order.root(), order.body().keepFacts(), left).forEach(this::commit);
  }

  private boolean isErased(long position) {
    return log.erased().isErasedEverywhere(position, log.head());
  }

  private void endRecords() {
    long head = log.head();
    if (ending.isEmpty()) {
      ending =
          StreamSupport.stream(log.erased().orders(endedThrough, head).spliterator(), false)
              .filter(order -> order.body().root() == 0)
              .limit(ENDED_TOGETHER)
              .toList();
    }
    if (ending.isEmpty()) {
      endedThrough = head;
      return;
    }
    long lastRoot = ending.get(ending.size() - 1).position();
    // The nodes are asked first: whatever they had done by then shows in the log below.
    List<NodeStorage> nodes =
        environment.scheduler().await(storage.status(deadline())).getNodesList();
    long done =
        nodes.stream().mapToLong(NodeStorage::getErasedThrough).reduce(searchedThrough, Math::min);
    if (done < lastRoot || hasFollowUpAfter(done, lastRoot)) {
      return;
    }
    followUpLateData(done, lastRoot);
    if (hasFollowUpAfter(done, lastRoot)) {
      return;
    }

    for (Order order : ending) {
      end(order, nodes);
    }
    endedThrough = lastRoot;
    ending = List.of();
  }

  private boolean hasFollowUpAfter(long position, long lastRoot) {
    return StreamSupport.stream(log.erased().orders(position, log.head()).spliterator(), false)
        .anyMatch(later -> later.root() <= lastRoot);
  }

  /**
   * Erases what has entered the cluster since the orders: merged spools, late error texts, and what
   * a projection has emitted that was resumed before the payloads went.
   */
  private void followUpLateData(long through, long lastRoot) {
    for (Order order : log.erased().orders(endedThrough, through)) {
      if (order.body().everywhere() && order.root() <= lastRoot) {
        followUp(order, log.erased().spooledAfter(order, log.head()));
        followUpDerived(order);
        if (ErasureRules.quotesErased(ledger.catalog(), this::isErased)) {
          commit(new ErasureOrder("", "", List.of(), false, true, "", order.root()));
        }
      }
    }
  }

  private void end(Order order, List<NodeStorage> nodes) {
    ErasureReach reach = ErasureReach.of(log, order.position());
    var readers =
        new ReaderStates(order.body(), reach, log.erased().hasLinks(reach.orders().last()), false);
    commit(
        new ErasureEnd(
                order.position(),
                nodes.stream().map(NodeStorage::getId).toList(),
                readers.in(ledger.catalog()).stream().map(ErasureEnd.Reader::of).toList())
            .toAppend());
  }

  private void commit(ErasureOrder followUp) {
    commit(Append.of(followUp, environment.ids().next()));
  }

  private void commit(Append append) {
    environment
        .scheduler()
        .await(committer.commit(new Command.Write(append, PolicyLookup.NONE), deadline()));
  }

  private long deadline() {
    return environment.clock().deadlineIn(LeaderRouter.PATIENCE);
  }

  @Override
  public void close() {
    loop.close();
  }
}
