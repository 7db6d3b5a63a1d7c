package dev.tidemark.it.faults.load;

import dev.tidemark.client.Attachment;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.ObservedDeliveries;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.ClientLinks;
import dev.tidemark.v1.Event;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * The consumer of the named subscription and its standby. One resumes from the read model's
 * position, and the other from the server's checkpoint.
 */
public final class Consumers implements AutoCloseable {
  private final StagedLog log;
  private final RunHistory history;
  private final ExternalReadModel model;
  private final List<Instance> instances = new ArrayList<>();

  public Consumers(StagedLog log, ExternalReadModel model) {
    this.log = log;
    history = log.history();
    this.model = model;
    instances.add(new Instance(true));
    instances.add(new Instance(false));
  }

  /** Drops the active one's connections without detaching it, and waits for a takeover. */
  public void crash() {
    Instance victim = active();
    long before = model.epoch();
    victim.close();
    instances.set(instances.indexOf(victim), new Instance(victim.resumesFromStore));
    Waiting.until("the standby to take over", () -> model.epoch() > before);
  }

  /** Freezes the active one until its standby has taken over. It wakes up unaware. */
  public void freeze() {
    Instance victim = active();
    long before = model.epoch();
    victim.frozen = true;
    // It must have an event in hand, to write late.
    Waiting.millis(100);
    victim.links.silence(true);
    try {
      Waiting.until("the standby to take over", () -> model.epoch() > before);
    } finally {
      victim.frozen = false;
      victim.links.silence(false);
    }
  }

  private Instance active() {
    return Collections.max(instances, Comparator.comparingLong(instance -> instance.epoch));
  }

  @Override
  public void close() {
    instances.forEach(Instance::close);
  }

  private final class Instance {
    final ClientLinks links = new ClientLinks(log.rig());
    final TidemarkClient client = log.connectTo(links.servers()).pinned().build();
    final boolean resumesFromStore;
    volatile long epoch;
    volatile boolean frozen;
    private List<Entry> given = new ArrayList<>();

    Instance(boolean resumesFromStore) {
      this.resumesFromStore = resumesFromStore;
      Subscribe options =
          Subscribe.named(Schema.LEDGER)
              .onAttached(this::attached)
              .onError(error -> history.note("a consumer: " + error.getMessage()));
      var unused =
          client
              .subscribe(
                  resumesFromStore ? options.afterStored(model::stored) : options, this::handle)
              .ended()
              .exceptionally(
                  error -> {
                    history.breakdowns.add("a consumer was ended: " + error);
                    return null;
                  });
    }

    private void attached(Attachment attachment) {
      model.fence(attachment.epoch());
      epoch = attachment.epoch();
      given = new ArrayList<>();
    }

    private void handle(Event event, Attachment attachment) {
      Entry entry = Entry.of(event);
      if (given.isEmpty()) {
        history.feeds.add(
            new ObservedDeliveries(
                "epoch " + epoch, Schema.ACCOUNT, entry.position() - 1, false, given));
      }
      given.add(entry);
      Waiting.until("the end of a freeze", () -> !frozen);
      model.apply(entry, attachment.epoch(), attachment.logId());
    }

    void close() {
      links.close();
      client.close();
    }
  }
}
