package dev.tidemark.cluster.ledger;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.proto.Applied;
import dev.tidemark.cluster.proto.Lineage;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.append.LinkToPrevious;
import dev.tidemark.log.append.Merge;
import dev.tidemark.log.append.Schedule;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.retention.ErasedEvents;
import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.catalog.CatalogChanges.ChangeResult;
import dev.tidemark.policy.catalog.ErasureRules;
import dev.tidemark.policy.catalog.FirstRules;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Policy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The replicated state: the log, the catalog and the log id. Given the same entries, every node's
 * ledger makes the same decisions and seals at the same places. It knows nothing of Raft's
 * workings.
 */
public final class Ledger {
  /** Counts towards sealing, so that entries without events bound the replay at start-up too. */
  private static final int ENTRY_OVERHEAD_BYTES = 256;

  /**
   * What became of an entry.
   *
   * @param applied false if it was ignored, because an adopted snapshot covers it
   * @param sealed the snapshot to store, if the entry sealed the log
   */
  public record Effects(boolean applied, @Nullable Manifest sealed) {}

  private final EventLog log;
  private final Consumer<Catalog> onCatalog;
  private volatile Catalog catalog;
  private volatile Lineage lineage;
  private long index;
  private volatile int level;
  private CommitClock clock;
  private volatile long erasureIndex;
  private long unsealedBytes;

  /** The log must have been opened at the manifest. */
  public Ledger(EventLog log, Manifest manifest, Consumer<Catalog> onCatalog) {
    this.log = log;
    this.onCatalog = onCatalog;
    catalog = manifest.getCatalog();
    lineage = manifest.getLineage();
    index = manifest.getRaftIndex();
    level = FeatureLevel.of(manifest);
    clock = new CommitClock(log, manifest);
    erasureIndex = manifest.getErasureIndex();
    log.publish(clock.micros());
  }

  /** The {@link FeatureLevel}. */
  public int level() {
    return level;
  }

  /** See {@link Manifest#getErasureIndex}. It is set before the erasure is published. */
  public long erasureIndex() {
    return erasureIndex;
  }

  public Catalog catalog() {
    return catalog;
  }

  public Lineage lineage() {
    return lineage;
  }

  /** Empty until the first entry has been applied. */
  public String logId() {
    return lineage.getLogId();
  }

  /**
   * The policies that an append would wait for now, or null if the one that it names is unknown.
   */
  public @Nullable List<Policy> policiesFor(String named, Append append) {
    return policiesFor(catalog, named, append);
  }

  /**
   * Applies one committed entry and makes it visible.
   *
   * @param decisions the batch's commands, in order. Each is given its outcome
   */
  public synchronized Effects apply(
      long term, long entryIndex, Batch batch, int entryBytes, List<Decision<?>> decisions) {
    if (entryIndex <= index) {
      return new Effects(false, null);
    }
    index = entryIndex;
    if (batch.level() > level) {
      level = batch.level();
    }
    clock.advance(batch.timeMicros(), level);
    clock.pauseAgeingIfDue(catalog);
    if (lineage.getLogId().isEmpty()) {
      lineage = lineage.toBuilder().setLogId(batch.logId().toString()).build();
    }
    unsealedBytes += entryBytes + ENTRY_OVERHEAD_BYTES;
    var rules = new EntryRules(batch.timeMicros());
    for (Decision<?> decision : decisions) {
      decision.decide(rules);
      clock.pauseAgeingIfDue(catalog);
    }
    log.publish(clock.micros());
    return new Effects(
        true, rules.sealWanted || unsealedBytes >= batch.segmentBytes() ? seal(term) : null);
  }

  private AppendOutcome append(Command.Write write, long entryMicros) {
    List<Policy> policies = policiesFor(catalog, write.policy(), write.append());
    for (StreamWrite part : write.append().writes()) {
      noteErasure(part.stream(), part.events());
    }
    // A repeat is recognised before any refusal, even if its policy has gone.
    AppendResult result =
        policies == null
            ? log.findStagedRepeat(write.append())
            : write(Schedule.dated(write.append(), entryMicros));
    return new AppendOutcome(result, policies);
  }

  private AppendResult write(Append append) {
    AppendResult result = log.append(append, clock.micros());
    NewEvent order = append.erasureOrder();
    if (order != null && result instanceof AppendResult.Written written && !written.replayed()) {
      erasureIndex = index;
      if (ErasureOrder.parse(order.data()).everywhere()) {
        eraseFromCatalog(written.first() - 1, written.last());
      }
    }
    return result;
  }

  private void eraseFromCatalog(long after, long head) {
    ErasedEvents erased = log.erased();
    var streams = new HashSet<String>();
    erased.notices(after, head).forEach(notice -> streams.add(notice.stream()));
    var rules =
        new ErasureRules(
            after,
            head,
            clock.micros(),
            streams,
            erased.hasLinks(head),
            position -> erased.isErasedEverywhere(position, head));
    install(rules.apply(catalog));
  }

  private void install(Catalog next) {
    if (next.getVersion() != catalog.getVersion()) {
      catalog = next;
      onCatalog.accept(catalog);
    }
  }

  private ChangeResult decide(Change change) {
    if (level >= FeatureLevel.ERASURES) {
      return CatalogChanges.apply(catalog, change, log.stagedHead(), clock.micros());
    }
    return level >= FeatureLevel.CONSUMER_OPTIONS
        ? CatalogChanges.applyWithoutRepairs(catalog, change, log.stagedHead(), clock.micros())
        : FirstRules.apply(catalog, change, log.stagedHead(), clock.micros());
  }

  private void noteErasure(String stream, List<NewEvent> events) {
    if (stream.startsWith(SystemEvents.METADATA_PREFIX)
        && events.stream().anyMatch(event -> event.type().equals(SystemEvents.ERASED))) {
      erasureIndex = index;
    }
  }

  private static @Nullable List<Policy> policiesFor(Catalog catalog, String named, Append append) {
    if (named.isEmpty() && catalog.getPoliciesCount() == 0) {
      return List.of();
    }
    var streams = new ArrayList<String>(append.writes().size());
    for (StreamWrite write : append.writes()) {
      if (!SideStreams.isSide(write.stream())) {
        streams.add(write.stream());
      }
    }
    return PolicyLookup.select(catalog, named, streams);
  }

  private Applied applyChange(Change change) {
    ChangeResult result = decide(change);
    install(result.catalog());
    var applied = Applied.newBuilder().setRaftIndex(index);
    Refusal refusal = result.refusal();
    if (refusal != null) {
      applied
          .getRefusedBuilder()
          .setKind(refusal.kind().name())
          .setName(refusal.name())
          .setMessage(refusal.message())
          .setLimit(refusal.limit());
    }
    return applied.build();
  }

  private Manifest seal(long term) {
    unsealedBytes = 0;
    return clock
        .storeIn(Manifest.newBuilder())
        // Absent at the first level, so that every member seals the same manifest.
        .setFeatureLevel(level == FeatureLevel.FIRST ? 0 : level)
        .setRaftTerm(term)
        .setRaftIndex(index)
        .setLineage(lineage)
        .addAllSegments(log.seal().stream().map(Manifests::sealed).toList())
        .setCatalog(catalog)
        .setErasureIndex(erasureIndex)
        .build();
  }

  /**
   * Jumps to another node's snapshot, whose segments are all here. False if this ledger is already
   * at or past it.
   */
  public synchronized boolean adopt(Manifest manifest) {
    if (manifest.getRaftIndex() <= index) {
      return false;
    }
    level = FeatureLevel.checkSupported(FeatureLevel.of(manifest), "the leader's snapshot");
    index = manifest.getRaftIndex();
    clock = new CommitClock(log, manifest);
    lineage = manifest.getLineage();
    unsealedBytes = 0;
    erasureIndex = manifest.getErasureIndex();
    catalog = manifest.getCatalog();
    onCatalog.accept(catalog);
    log.adopt(Manifests.segments(manifest), clock.micros());
    return true;
  }

  /** Carries out the commands of one entry. */
  private final class EntryRules implements Command.Rules {
    private final long entryMicros;
    private boolean sealWanted;

    EntryRules(long entryMicros) {
      this.entryMicros = entryMicros;
    }

    @Override
    public AppendOutcome write(Command.Write write) {
      return append(write, entryMicros);
    }

    /** It goes by the leader's stamp, since commit time may be stuck in the future. */
    @Override
    public boolean fire(Command.Fire fire) {
      if (fire.dueMicros() > entryMicros
          || !log.schedules().isPending(fire.position(), log.stagedHead())) {
        return false;
      }
      log.append(fire.end(), clock.micros());
      log.append(fire.event(), clock.micros()); // It writes nothing if the stream has that id.
      return true;
    }

    @Override
    public List<Merge.Outcome> merge(Merge merge) {
      merge.entries().forEach(entry -> noteErasure(entry.stream(), List.of(entry.event())));
      return log.merge(merge, clock.micros());
    }

    @Override
    public Applied changeCatalog(Change change, List<Append> appends) {
      Applied applied = applyChange(change);
      if (!applied.hasRefused()) {
        LinkToPrevious.writeAll(appends, Ledger.this::write);
      }
      return applied;
    }

    @Override
    public CommitClock.Outcome confirmClock() {
      return clock.confirm(entryMicros);
    }

    @Override
    public CommitClock.Outcome resetClock() {
      return clock.reset(entryMicros);
    }

    @Override
    public Applied sealAfterEntry() {
      sealWanted = true;
      return changeNothing();
    }

    @Override
    public Applied changeNothing() {
      return Applied.newBuilder().setRaftIndex(index).build();
    }
  }
}
