/**
 * The metrics that a node exports at {@code /metrics}.
 *
 * <p>May use: {@code node}, {@code policy}, {@code projections.query}, {@code runtime}, {@code
 * server.memory}, {@code v1}.
 */
@NullMarked
package dev.tidemark.server.metrics;

import org.jspecify.annotations.NullMarked;
