package dev.tidemark.subscriptions;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Propagator;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;

/** The consumer groups that run on this node while it leads. Any thread, and no call blocks. */
public final class Groups {
  public static final int MAX_IN_FLIGHT = Window.MAX_EVENTS;

  private final Context context;
  private final Subscriptions subscriptions;
  private final Map<String, GroupRun> runs = new HashMap<>();

  Groups(Context context, Subscriptions subscriptions) {
    this.context = context;
    this.subscriptions = subscriptions;
  }

  /**
   * Only for the leader, whose tracker learns of a park before any progress past it. Throws {@link
   * SubscriptionException}.
   */
  public synchronized Member join(
      String name, String member, int maxInFlight, MemberOutlet outlet) {
    Catalog catalog = context.catalog().get();
    review(catalog);
    Propagator entry = catalog.getPropagatorsOrDefault(name, Propagator.getDefaultInstance());
    if (!entry.getSubscription().hasGroup()) {
      throw unknown(name);
    }
    return runs.computeIfAbsent(
            name,
            first ->
                subscriptions.start(
                    new GroupRun(
                        context,
                        entry,
                        intake ->
                            subscriptions.start(
                                new NamedConsumer(context, name, OptionalLong.empty(), intake)))))
        .join(member, maxInFlight, outlet);
  }

  public synchronized GroupStanding standing(String name) {
    GroupRun run = runs.get(name);
    return run == null ? GroupStanding.IDLE : run.standing();
  }

  /** Ends every member's call, as when this node no longer leads. */
  public synchronized void stopAll(RuntimeException cause) {
    runs.values().forEach(run -> run.stop(cause));
    runs.clear();
  }

  /** Ends the runs that the catalog has outdated. */
  synchronized void review(Catalog catalog) {
    runs.entrySet()
        .removeIf(
            each -> {
              String name = each.getKey();
              GroupRun run = each.getValue();
              Propagator entry =
                  catalog.getPropagatorsOrDefault(name, Propagator.getDefaultInstance());
              if (!entry.getSubscription().hasGroup()) {
                run.stop(unknown(name));
              } else if (entry.getGeneration() != run.generation
                  || !entry.getSubscription().getGroup().equals(run.rules)) {
                run.stop(
                    SubscriptionException.detached(name, "the group has been changed or reset"));
              } else {
                return run.done().isDone();
              }
              return true;
            });
  }

  private static SubscriptionException unknown(String name) {
    return new SubscriptionException(
        SubscriptionException.Kind.UNKNOWN_PROPAGATOR, name, "there is no group \"" + name + '"');
  }
}
