package dev.tidemark.it.faults.inject;

import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.Stubs;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.SubscribeRequest;
import dev.tidemark.v1.SubscriptionsGrpc;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.util.ArrayList;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Many clients that take events and never finish with them, beside one that must be served. */
final class StalledClients {
  private static final int SUBSCRIBERS = 500;
  private static final int GROUPS = 20;

  /** Keeps what the harness itself buffers for each subscriber small. */
  private static final int WINDOW_BYTES = 16 << 10;

  private int groupsEver;

  /** They subscribe to the whole log on the victim, and never ask for a message. */
  void subscribe(ActiveFault fault) {
    ManagedChannel channel =
        NettyChannelBuilder.forTarget(fault.victim.address())
            .usePlaintext()
            .flowControlWindow(WINDOW_BYTES)
            .build();
    try {
      Channel toLog = new Stubs(channel).in(fault.log.name()).channel();
      fault.begin();
      for (int i = 0; i < SUBSCRIBERS; i++) {
        var call =
            toLog.newCall(
                SubscriptionsGrpc.getSubscribeMethod(), CallOptions.DEFAULT.withWaitForReady());
        call.start(new ClientCall.Listener<>() {}, new Metadata());
        call.sendMessage(SubscribeRequest.getDefaultInstance());
        call.halfClose();
      }
      fault.hold();
      requireServed(fault, fault.log.clientOf(fault.victim));
    } finally {
      channel.shutdownNow();
    }
  }

  /** Each new group has the whole log as its backlog, and a member that holds the first event. */
  void joinGroups(ActiveFault fault) {
    TidemarkClient client = fault.log.client();
    var names = new ArrayList<String>();
    for (int i = 0; i < GROUPS; i++) {
      String name = "stalled-" + ++groupsEver;
      names.add(name);
      untilDone(
          Reason.WRONG_STATE,
          () -> client.admin().createGroup(Group.newBuilder().setName(name).build()));
    }
    try (var members = fault.log.connectTo(fault.rig.servers()).build()) {
      Set<String> holding = ConcurrentHashMap.newKeySet();
      for (String name : names) {
        members.join(Subscribe.named(name).onError(error -> {}), 1, event -> holding.add(name));
      }
      Waiting.until("each new group to deliver", () -> holding.size() == GROUPS);
      fault.begin();
      fault.hold();
      requireServed(fault, client);
      fault.end();
    }
    names.forEach(
        name -> untilDone(Reason.UNKNOWN_PROPAGATOR, () -> client.admin().deletePropagator(name)));
  }

  private static void untilDone(Reason ifRepeated, Runnable call) {
    Waiting.untilDone("a change of groups", ifRepeated, call);
  }

  private static void requireServed(ActiveFault fault, TidemarkClient client) {
    var served = new AtomicBoolean();
    Subscribe healthy =
        Subscribe.matching(Schema.filter(Schema.JOB))
            .onError(error -> {})
            .onCaughtUp(() -> served.set(true));
    try (Subscription subscription = client.subscribe(healthy, (event, attachment) -> {})) {
      Waiting.until(
          "a subscriber to catch up beside " + fault.fault,
          () -> served.get() || subscription.ended().isDone());
      if (!served.get()) {
        subscription.ended().join();
      }
    }
  }
}
