package dev.tidemark.projections;

import dev.tidemark.policy.ChangeResult;
import dev.tidemark.policy.Changes;
import dev.tidemark.policy.Coordinator;
import dev.tidemark.policy.Progress;
import dev.tidemark.policy.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Applies changes at once, as a cluster of one would, unless it is cut off. */
final class MemoryCoordinator implements Coordinator {
  final Map<String, Progress> reports = new ConcurrentHashMap<>();
  final AtomicInteger lostProposals = new AtomicInteger();
  volatile boolean cutOff;

  private final LongSupplier head;
  private final Consumer<Catalog> listener;
  private volatile Catalog catalog = Catalog.getDefaultInstance();

  MemoryCoordinator(LongSupplier head, Consumer<Catalog> listener) {
    this.head = head;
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
    ChangeResult result = Changes.apply(catalog, change, head.getAsLong());
    install(result.catalog());
    return CompletableFuture.completedFuture(Optional.ofNullable(result.refusal()));
  }

  @Override
  public void report(Progress progress) {
    reports.put(progress.name(), progress);
  }
}
