/**
 * Compares Tidemark with its peers, on one machine and in one run. {@link Bench} is the command,
 * and most other classes measure some rows of its report.
 *
 * <p>May use: {@code app}, {@code cli}, {@code client}, {@code it.bench.measure}, {@code
 * it.bench.peer}, {@code it.bench.report}, {@code it.rig}, {@code v1}.
 */
@NullMarked
package dev.tidemark.it.bench;

import org.jspecify.annotations.NullMarked;
