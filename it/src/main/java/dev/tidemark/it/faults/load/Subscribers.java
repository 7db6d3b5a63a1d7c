package dev.tidemark.it.faults.load;

import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.ObservedDeliveries;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** Unnamed subscribers: two that last the run, and one at a time that joins late. */
public final class Subscribers implements AutoCloseable {
  private static final long BACKLOG = 2000;

  private final Rig rig;
  private final RunHistory history;
  private final TidemarkClient client;
  private final List<Subscription> lasting;
  private final List<TidemarkClient> pinned;
  private @Nullable Subscription latecomer;

  public Subscribers(StagedLog log, TidemarkClient client) {
    rig = log.rig();
    history = log.history();
    this.client = client;
    pinned = rig.nodes().stream().map(log::clientOf).toList();
    lasting =
        List.of(
            follow(client, "a subscriber to all", "", 0, true),
            follow(pinned.get(0), "a subscriber on n1", "contest-", 0, true));
  }

  /** The next latecomer starts behind the head, so that it switches from catching up to live. */
  public void replaceLatecomer(Random random) {
    if (latecomer != null) {
      latecomer.close();
    }
    int node = random.nextInt(pinned.size());
    long after = Math.max(0, lasting.get(0).position() - BACKLOG);
    String name = "a subscriber on " + rig.nodes().get(node) + " after " + after;
    latecomer =
        follow(
            random.nextInt(4) == 0 ? client : pinned.get(node), name, Schema.ACCOUNT, after, false);
  }

  private Subscription follow(
      TidemarkClient through, String name, String prefix, long after, boolean complete) {
    var feed = new ObservedDeliveries(name, prefix, after, complete, new ArrayList<>());
    history.feeds.add(feed);
    Subscription subscription =
        through.subscribe(
            Subscribe.matching(Schema.filter(prefix)).after(after).onError(error -> {}),
            (event, attachment) -> feed.entries().add(Entry.of(event)));
    var unused =
        subscription
            .ended()
            .exceptionally(
                error -> {
                  history.breakdowns.add(name + " was ended at " + history.now() + ": " + error);
                  return null;
                });
    return subscription;
  }

  /** Gives them time to get there. {@link Gapless} reports one that did not. */
  public void awaitPosition(long head) {
    Waiting.atMost(
        Waiting.LIMIT,
        20,
        () -> lasting.stream().allMatch(one -> one.position() >= head || one.ended().isDone()));
  }

  @Override
  public void close() {
    lasting.forEach(Subscription::close);
    if (latecomer != null) {
      latecomer.close();
    }
  }
}
