/**
 * Changes only the keys that erased or retried events go to. Those keys are folded twice from the
 * log, with and without the events, beside the rows that serve. A key is changed if the log still
 * explains its stored state.
 *
 * <p>May use: {@code log}, {@code policy}, {@code projections.js}, {@code projections.store},
 * {@code projections.window}.
 */
@NullMarked
package dev.tidemark.projections.repair;

import org.jspecify.annotations.NullMarked;
