package dev.tidemark.policy;

/** A propagator's state and progress, as the leader knows them. */
public record Standing(PropagatorState state, long position) {}
