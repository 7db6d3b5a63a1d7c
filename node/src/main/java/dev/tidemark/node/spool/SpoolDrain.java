package dev.tidemark.node.spool;

import dev.tidemark.log.event.Limits;
import dev.tidemark.node.proto.MergeReply;
import dev.tidemark.node.proto.MergeRequest;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.v1.ImportRequest;
import dev.tidemark.v1.ImportResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Merges the spool into the log, oldest first, whenever a leader takes it. */
public final class SpoolDrain implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SpoolDrain.class);
  private static final Duration POLL = Duration.ofMillis(100);

  /** Small enough to leave room for the commits of others. */
  private static final int MERGE_BYTES = 1 << 20;

  private final Spool spool;
  private final Function<MergeRequest, CompletableFuture<MergeReply>> merge;
  private final Scheduler scheduler;
  private final Loop loop;
  private volatile boolean closed;

  public SpoolDrain(
      Spool spool,
      Function<MergeRequest, CompletableFuture<MergeReply>> merge,
      Scheduler scheduler) {
    this.scheduler = scheduler;
    loop = scheduler.every(NodeThread.SPOOL_DRAIN, POLL, this::drain);
    this.spool = spool;
    this.merge = merge;
  }

  public void start() {
    loop.start();
  }

  private void drain() {
    try {
      while (!closed && spool.after(0).isPresent()) {
        mergeOldest();
      }
    } catch (CompletionException e) {
      LOG.debug("The spool waits for a leader", e);
    } catch (RuntimeException e) {
      LOG.error("Cannot merge the spool", e);
    }
  }

  /** For a drain that is not started. It blocks until the spool is empty, or throws. */
  public void mergeEverything() {
    while (spool.after(0).isPresent()) {
      mergeOldest();
    }
  }

  private void mergeOldest() {
    var taken = new LinkedHashMap<Spool.Batch, Integer>();
    var appends = new ArrayList<ImportRequest>();
    long bytes = 0;
    for (Optional<Spool.Batch> next = spool.after(0);
        next.isPresent() && bytes < MERGE_BYTES;
        next = spool.after(next.get().number())) {
      List<ImportRequest> read = spool.read(next.get());
      taken.put(next.get(), read.stream().mapToInt(ImportRequest::getEntriesCount).sum());
      appends.addAll(read);
      bytes += next.get().bytes();
    }
    Iterator<ImportResponse.Outcome> outcomes = mergeAll(appends).iterator();
    taken.forEach(
        (batch, events) -> {
          int refused = 0;
          for (int i = 0; i < events; i++) {
            refused += outcomes.next() == ImportResponse.Outcome.REFUSED ? 1 : 0;
          }
          spool.remove(batch, events - refused, refused);
        });
  }

  /** An append is never split, so it becomes visible whole. */
  private List<ImportResponse.Outcome> mergeAll(List<ImportRequest> appends) {
    var outcomes = new ArrayList<ImportResponse.Outcome>();
    for (int next = 0; next < appends.size(); ) {
      var request = MergeRequest.newBuilder().setOrigin(MergeRequest.Origin.SPOOL);
      long bytes = 0;
      do {
        bytes += appends.get(next).getSerializedSize();
        request.addAllEntries(appends.get(next++).getEntriesList());
      } while (next < appends.size()
          && bytes + appends.get(next).getSerializedSize() <= MERGE_BYTES
          && request.getEntriesCount() + appends.get(next).getEntriesCount()
              <= Limits.MAX_EVENTS_PER_APPEND);
      outcomes.addAll(scheduler.await(merge.apply(request.build())).getOutcomesList());
    }
    return outcomes;
  }

  @Override
  public void close() {
    closed = true;
    loop.close();
  }
}
