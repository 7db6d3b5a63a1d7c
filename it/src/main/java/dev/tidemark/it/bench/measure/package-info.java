/**
 * How the benchmark measures: contenders warm up and take turns, and each round gives one figure.
 *
 * <p>May use: {@code cli}, {@code client}, {@code it.rig}, {@code v1}.
 */
@NullMarked
package dev.tidemark.it.bench.measure;

import org.jspecify.annotations.NullMarked;
