package dev.tidemark.projections;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.append.LinkToPrevious;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.retention.ErasedEvents;
import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.catalog.CatalogChanges.ChangeResult;
import dev.tidemark.policy.catalog.ErasureRules;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.tracker.Coordinator;
import dev.tidemark.policy.tracker.Progress;
import dev.tidemark.projections.run.ProjectionPublisher;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Applies changes at once, as a cluster of one would, unless it is cut off. */
final class MemoryCoordinator implements Coordinator, ProjectionPublisher {
  final Map<String, Progress> reports = new ConcurrentHashMap<>();
  final AtomicInteger lostProposals = new AtomicInteger();
  volatile boolean cutOff;
  volatile boolean leading = true;

  /** Commits take effect, and their proposer is told that they failed. */
  volatile boolean losesAnswers;

  /** The commit time of ticks, which are dropped while it is 0. */
  volatile long tickMicros;

  final AtomicInteger commits = new AtomicInteger();

  private final Supplier<EventLog> log;
  private final Consumer<Catalog> listener;
  private volatile Catalog catalog = Catalog.getDefaultInstance();

  MemoryCoordinator(Supplier<EventLog> log, Consumer<Catalog> listener) {
    this.log = log;
    this.listener = listener;
  }

  @Override
  public Catalog catalog() {
    return catalog;
  }

  synchronized void install(Catalog next) {
    catalog = next;
    listener.accept(next);
  }

  @Override
  public synchronized CompletableFuture<Optional<Refusal>> propose(Change change) {
    if (cutOff) {
      lostProposals.incrementAndGet();
      return CompletableFuture.failedFuture(new TimeoutException());
    }
    ChangeResult result =
        CatalogChanges.apply(catalog, change, log.get().head(), TestNode.COMMIT_MICROS);
    install(result.catalog());
    return CompletableFuture.completedFuture(Optional.ofNullable(result.refusal()));
  }

  @Override
  public boolean isLeading() {
    return leading;
  }

  @Override
  public synchronized CompletableFuture<?> commit(Change change, List<Append> appends) {
    CompletableFuture<Optional<Refusal>> outcome = propose(change);
    if (!cutOff && outcome.join().isEmpty()) {
      write(appends, TestNode.COMMIT_MICROS);
    }
    commits.incrementAndGet();
    return losesAnswers ? CompletableFuture.failedFuture(new TimeoutException()) : outcome;
  }

  @Override
  public CompletableFuture<?> append(Append append) {
    if (tickMicros != 0) {
      write(List.of(append), tickMicros);
    }
    return CompletableFuture.completedFuture(null);
  }

  synchronized void write(List<Append> appends, long commitMicros) {
    LinkToPrevious.writeAll(appends, append -> write(append, commitMicros));
    log.get().publish();
  }

  private AppendResult write(Append append, long commitMicros) {
    AppendResult result = log.get().append(append, commitMicros);
    if (result instanceof AppendResult.Written written
        && append.erasureOrder() != null
        && ErasureOrder.parse(append.erasureOrder().data()).everywhere()) {
      erased(written.first() - 1, written.last(), commitMicros);
    }
    return result;
  }

  private void erased(long after, long head, long commitMicros) {
    ErasedEvents erased = log.get().erased();
    var streams = new HashSet<String>();
    erased.notices(after, head).forEach(notice -> streams.add(notice.stream()));
    install(
        new ErasureRules(
                after,
                head,
                commitMicros,
                streams,
                erased.hasLinks(head),
                at -> erased.isErasedEverywhere(at, head))
            .apply(catalog));
  }

  @Override
  public void report(Progress progress) {
    reports.put(progress.name(), progress);
  }
}
