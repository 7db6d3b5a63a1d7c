package dev.tidemark.cluster;

/** A node in the cluster's configuration. Its address is empty if it has only ever run alone. */
public record Member(String id, String raftAddress, boolean voter) {}
