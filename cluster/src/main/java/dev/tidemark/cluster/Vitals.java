package dev.tidemark.cluster;

/** How one node's Raft log and disk stand. The indexes are Raft's, not positions. */
public record Vitals(
    long term,
    long commitIndex,
    long appliedIndex,
    long snapshotIndex,
    long freeBytes,
    long reserveBytes) {}
