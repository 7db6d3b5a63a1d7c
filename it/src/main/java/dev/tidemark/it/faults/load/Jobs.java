package dev.tidemark.it.faults.load;

import dev.tidemark.client.Admin;
import dev.tidemark.client.GroupEvent;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.Handling;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.ClientLinks;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.PoisonEvent;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The three members of the consumer group, and the consumer of the subscription that parks. All
 * refuse a poison job until {@link #retryParked} has found it parked.
 */
public final class Jobs implements AutoCloseable {
  private static final int MEMBERS = 3;
  private static final int IN_FLIGHT = 10;

  private final StagedLog log;
  private final RunHistory history;
  private final JobHandling handling;
  private final List<Member> members = new CopyOnWriteArrayList<>();
  private final Subscription mailer;

  public Jobs(StagedLog log, TidemarkClient client) {
    this.log = log;
    history = log.history();
    handling = new JobHandling(history);
    for (int i = 0; i < MEMBERS; i++) {
      members.add(new Member());
    }
    mailer =
        client.subscribe(
            Subscribe.named(Schema.MAILER).onError(error -> {}),
            (event, attachment) -> mail(event));
    reportEnd(mailer, Schema.MAILER);
  }

  private void reportEnd(Subscription subscription, String name) {
    var unused =
        subscription
            .ended()
            .exceptionally(
                error -> {
                  history.breakdowns.add("a consumer of " + name + " was ended: " + error);
                  return null;
                });
  }

  private void mail(Event event) {
    if (handling.handle(Schema.MAILER, Entry.of(event), false) == Handling.Result.REFUSED) {
      throw new IllegalStateException("poison");
    }
  }

  /** A member asks for every tenth job again. */
  private void work(GroupEvent delivery) {
    boolean again = delivery.retries() == 0 && delivery.event().getRevision() % 10 == 9;
    switch (handling.handle(Schema.WORKERS, Entry.of(delivery.event()), again)) {
      case DONE -> delivery.ack();
      case RETRY -> delivery.retry("once more");
      case REFUSED -> delivery.park("poison");
    }
  }

  /**
   * Repairs and retries the parked jobs, as an operator would. Returns whether any job is parked or
   * is still being retried.
   */
  public boolean retryParked() {
    Admin admin = log.client().admin();
    boolean any = false;
    for (String propagator : List.of(Schema.WORKERS, Schema.MAILER)) {
      for (PoisonEvent event : admin.listPoison(propagator)) {
        any = true;
        if (event.getState() == PoisonEvent.State.PARKED) {
          handling.repair(propagator, event.getPosition());
          try {
            admin.retry(propagator, event.getPosition());
          } catch (RejectedException e) {
            // The client may have repeated a call that had succeeded. The next listing tells.
            history.note("retrying a parked job: " + e.getMessage());
          }
        }
      }
    }
    return any;
  }

  /** One member stops settling its jobs, and then loses its connections. Another joins. */
  public void crashMember(Random random) {
    Member victim = members.remove(random.nextInt(MEMBERS));
    victim.links.silence(true);
    Waiting.millis(random.nextInt(300, 1500));
    victim.close();
    members.add(new Member());
  }

  @Override
  public void close() {
    mailer.close();
    members.forEach(Member::close);
  }

  private final class Member {
    final ClientLinks links = new ClientLinks(log.rig());
    final TidemarkClient client = log.connectTo(links.servers()).pinned().build();

    Member() {
      reportEnd(
          client.join(
              Subscribe.named(Schema.WORKERS).onError(error -> {}), IN_FLIGHT, Jobs.this::work),
          Schema.WORKERS);
    }

    void close() {
      links.close();
      client.close();
    }
  }
}
