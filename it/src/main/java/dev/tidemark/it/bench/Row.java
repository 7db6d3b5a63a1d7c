package dev.tidemark.it.bench;

import java.util.List;
import java.util.Locale;

/** What {@code --only} picks, and the peers that each needs. */
@SuppressWarnings("ImmutableEnumChecker") // The lists are unmodifiable.
enum Row {
  APPEND(Program.POSTGRES),
  POLICY(Program.POSTGRES),
  SQL(Program.POSTGRES),
  LATENCY,
  HELD,
  CONDITION,
  CROWD,
  KURRENT,
  CLUSTER(Program.ETCD, Program.NATS),
  FOLLOWER,
  FAILOVER,
  SCALE,
  READ(Program.POSTGRES),
  REBUILD,
  INDEX;

  final List<Program> peers;

  Row(Program... peers) {
    this.peers = List.of(peers);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
