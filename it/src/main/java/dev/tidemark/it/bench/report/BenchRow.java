package dev.tidemark.it.bench.report;

import dev.tidemark.it.bench.peer.PeerProgram;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** The parts of the benchmark that {@code --only} chooses from, and the peers that each needs. */
@SuppressWarnings("ImmutableEnumChecker") // The lists are unmodifiable.
public enum BenchRow {
  COMMAND(PeerProgram.POSTGRES),
  DECIDER,
  APPEND(PeerProgram.POSTGRES),
  POLICY(PeerProgram.POSTGRES),
  SQL(PeerProgram.POSTGRES),
  TROUBLE(PeerProgram.POSTGRES),
  SCOPE,
  LATENCY,
  HELD,
  CONDITION,
  CROWD,
  KURRENT,
  CLUSTER(PeerProgram.ETCD, PeerProgram.NATS),
  FOLLOWER,
  FAILOVER,
  SCALE,
  ERASURE,
  ARCHIVE,
  READ(PeerProgram.POSTGRES),
  REBUILD,
  INDEX,
  LOGS;

  /** The parts that have headline rows. */
  public static final Set<BenchRow> HEADLINE =
      Set.of(COMMAND, APPEND, POLICY, CLUSTER, READ, CONDITION, REBUILD);

  public final List<PeerProgram> peers;

  BenchRow(PeerProgram... peers) {
    this.peers = List.of(peers);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
