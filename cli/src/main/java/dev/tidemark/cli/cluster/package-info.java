/**
 * The commands about nodes and logs: status, cluster, log and clock.
 *
 * <p>May use: {@code cli.command}, {@code cli.policy}, {@code cli.propagator}, {@code
 * cli.terminal}, {@code client}, {@code cluster}, {@code node}, {@code v1}.
 */
@NullMarked
package dev.tidemark.cli.cluster;

import org.jspecify.annotations.NullMarked;
