package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Workload;
import dev.tidemark.cli.bench.WorkloadWriter;
import dev.tidemark.client.Await;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Policy;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** One workload on Tidemark, and the read models that can follow it. */
final class ShopWorkload {
  static final String HANDLER = "(s, e) => { s.n++; s.cents += e.data.cents; }";

  final Workload workload;
  private final TidemarkClient client;

  /** The category of its streams, and the name of its propagator and its policy. */
  final String name;

  ShopWorkload(TidemarkClient client, int streams) {
    this.client = client;
    workload = new Workload(streams);
    name = workload.prefix().substring(0, workload.prefix().length() - 1);
  }

  ShopWorkload(TidemarkClient client) {
    this(client, 10_000);
  }

  /** Nodes with the launcher's own JVM options. */
  static Rig nodes(int count) {
    return Rig.of(count)
        .javaOptions(Objects.requireNonNullElse(System.getenv("TIDEMARK_JAVA_OPTS"), ""))
        .start();
  }

  ShopWorkload withProjection() {
    putTotals(client, name);
    return withPolicy();
  }

  /**
   * Puts a projection that counts and sums the events of each stream in the category of its name.
   */
  static void putTotals(TidemarkClient client, String name) {
    client
        .admin()
        .putProjection(
            name,
            "fromCategory('"
                + name
                + "').foreachStream().when({$init: () => ({n: 0, cents: 0}), "
                + Workload.EVENT_TYPE
                + ": "
                + HANDLER
                + "});",
            OnError.STOP);
  }

  ShopWorkload withSubscription() {
    client
        .admin()
        .putSubscription(
            name, Filter.newBuilder().addStreamPrefixes(workload.prefix()).build(), OnError.STOP);
    return withPolicy();
  }

  private ShopWorkload withPolicy() {
    putPolicy(client, name);
    return this;
  }

  /** Puts a policy with a long timeout, which waits for the propagator of the same name. */
  static void putPolicy(TidemarkClient client, String name) {
    client
        .admin()
        .putPolicy(
            Policy.newBuilder()
                .setName(name)
                .addAll(name)
                .setTimeout(com.google.protobuf.Duration.newBuilder().setSeconds(300))
                .build());
  }

  /** Returns once its propagator has passed the head. */
  void awaitHead() {
    long head = client.admin().status().getHead();
    if (head > 0) {
      client.await(Await.of(name, head));
    }
  }

  void dropPropagator() {
    client.admin().deletePolicy(name);
    client.admin().deletePropagator(name);
  }

  WorkloadWriter writer(boolean underPolicy) {
    return new WorkloadWriter(client, workload, underPolicy ? name : "");
  }

  Rounds.Contender appends(int inFlight) {
    return load -> writer(false).keepInFlight(inFlight, load);
  }

  Rounds.Contender blockingAppends(int threads) {
    WorkloadWriter writer = writer(false);
    return load -> load.onThreads(threads, thread -> writer.write());
  }

  /** Each thread starts so many appends, and then waits for them all. */
  Rounds.Contender gatheredAppends(int threads, int size) {
    WorkloadWriter writer = writer(false);
    return load ->
        load.inGathersOf(size)
            .onThreads(
                threads,
                thread ->
                    CompletableFuture.allOf(
                            Stream.generate(writer::start)
                                .limit(size)
                                .toArray(CompletableFuture<?>[]::new))
                        .join());
  }

  Rounds.Contender appendsUnderPolicy(int inFlight) {
    return load -> writer(true).keepInFlight(inFlight, load);
  }

  Rounds.Contender pacedAppends(boolean underPolicy) {
    return load -> load.atRate(Rounds.PACED_PER_SECOND, writer(underPolicy)::start);
  }

  void check() {
    Report.check(writer(false).allIsStored(), "Tidemark");
  }
}
