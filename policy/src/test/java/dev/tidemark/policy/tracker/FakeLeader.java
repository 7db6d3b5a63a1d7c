package dev.tidemark.policy.tracker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.catalog.CatalogChanges.ChangeResult;
import dev.tidemark.policy.catalog.Edits;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.Tracker.Release;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A catalog and its tracker on a fake clock. Waits are known by their names. */
public final class FakeLeader {
  public static final long HEAD = 1_000_000;

  final Map<String, WaitResult> verdicts = new HashMap<>();
  public Catalog catalog = Catalog.getDefaultInstance();

  /** It starts just short of wrapping, as the real clock may. */
  long now = Long.MAX_VALUE - SECONDS.toNanos(1);

  Tracker<String> tracker;
  private final int maxHeld;

  public FakeLeader(int maxHeld) {
    this.maxHeld = maxHeld;
    this.tracker = new Tracker<>(catalog, maxHeld, now);
  }

  public void commit(Change... changes) {
    for (Change change : changes) {
      assertThat(offer(change)).isNull();
    }
  }

  public Refusal offer(Change change) {
    ChangeResult result = CatalogChanges.apply(catalog, change, HEAD, 0);
    catalog = result.catalog();
    collect(tracker.catalogChanged(catalog, now));
    return result.refusal();
  }

  public Propagator entry(String name) {
    return catalog.getPropagatorsOrThrow(name);
  }

  public List<Policy> policies(String... names) {
    return Stream.of(names).map(catalog::getPoliciesOrThrow).toList();
  }

  public Change.Lease attach(String name) {
    commit(Edits.attach(entry(name), "holder-" + catalog.getVersion()));
    return Edits.lease(entry(name));
  }

  public void strike(String name, long position, int times) {
    for (int i = 0; i < times; i++) {
      commit(Edits.strike(attach(name), position - 1, position));
    }
  }

  Progress progress(String name, long position) {
    Propagator entry = entry(name);
    return new Progress(
        name,
        entry.getGeneration(),
        entry.getConsumption().getEpoch(),
        position,
        true,
        catalog.getVersion());
  }

  void report(String name, long position) {
    collect(tracker.progress(progress(name, position), now));
  }

  void append(String wait, long position, String... policies) {
    hold(wait, position, position, "", false, policies);
  }

  void hold(
      String wait,
      long first,
      long last,
      String causedBy,
      boolean waitsForDown,
      String... policies) {
    long deadline = now + SECONDS.toNanos(2);
    collect(
        tracker.hold(
            new PolicyWait(first, last, policies(policies), causedBy, waitsForDown, now, deadline),
            wait,
            now));
  }

  void elapse(long millis) {
    now += MILLISECONDS.toNanos(millis);
    collect(tracker.tick(now));
  }

  void elect() {
    tracker = new Tracker<>(catalog, maxHeld, now);
  }

  void collect(List<Release<String>> releases) {
    releases.forEach(
        release -> assertThat(verdicts.put(release.handle(), release.verdict())).isNull());
  }
}
