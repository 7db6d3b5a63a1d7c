/**
 * The parts of the benchmark, and how their results are printed.
 *
 * <p>May use: {@code it.bench.measure}, {@code it.bench.peer}.
 */
@NullMarked
package dev.tidemark.it.bench.report;

import org.jspecify.annotations.NullMarked;
