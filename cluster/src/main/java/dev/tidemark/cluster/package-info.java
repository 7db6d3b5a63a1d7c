/**
 * The interfaces through which a node replicates its log: {@link dev.tidemark.cluster.Consensus}
 * puts entries in one order, and {@link dev.tidemark.cluster.Peers} carries calls between nodes.
 * Their settings and failures are here too. Start reading at {@code cluster.replica}, which puts
 * the parts together.
 *
 * <p>May use: {@code cluster.proto}, {@code policy.catalog}, {@code policy.proto}.
 */
@NullMarked
package dev.tidemark.cluster;

import org.jspecify.annotations.NullMarked;
