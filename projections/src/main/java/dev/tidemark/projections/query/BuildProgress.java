package dev.tidemark.projections.query;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How far a propagator, or one version of a projection, has come.
 *
 * @param timeLeft until it reaches the head of the log, or null while it is not catching up
 */
public record BuildProgress(long position, long eventsPerSecond, @Nullable Duration timeLeft) {}
