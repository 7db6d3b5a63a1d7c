/**
 * Consensus by Apache Ratis. This is the only package that uses Ratis. {@code RatisConsensus} puts
 * it together. The other classes connect Ratis to Tidemark's transport and state machine, repair
 * its files before a start, and keep a node that has lost data from voting or from spreading a
 * wrong history.
 *
 * <p>May use: {@code cluster}, {@code cluster.disk}, {@code cluster.member}, {@code cluster.peer},
 * {@code cluster.proto}, {@code cluster.ratis.internals}, {@code cluster.replica}, {@code
 * cluster.snapshot}, {@code log}, {@code runtime}.
 */
@NullMarked
package dev.tidemark.cluster.ratis;

import org.jspecify.annotations.NullMarked;
