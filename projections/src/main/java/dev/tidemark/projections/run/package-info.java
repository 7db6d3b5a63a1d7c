/**
 * Keeps projections running. Each version of a projection has a runner, whose loop reads the log,
 * applies the events in batches and reports its progress. Runners also report failures, write
 * derived events on the leader, and recover when events have been removed.
 *
 * <p>May use: {@code log}, {@code policy}, {@code projections.js}, {@code projections.js.watchdog},
 * {@code projections.query}, {@code projections.repair}, {@code projections.store}, {@code
 * projections.window}, {@code runtime}.
 */
@NullMarked
package dev.tidemark.projections.run;

import org.jspecify.annotations.NullMarked;
