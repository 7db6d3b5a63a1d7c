/**
 * Reports that change nothing: where the leader is, the state of the nodes, propagators and
 * policies, and the values behind health checks and metrics.
 *
 * <p>May use: {@code cluster}, {@code log}, {@code node.api}, {@code node.archive}, {@code
 * node.leader}, {@code node.schedule}, {@code node.webhook}, {@code policy}, {@code projections},
 * {@code runtime}, {@code v1}.
 */
@NullMarked
package dev.tidemark.node.status;

import org.jspecify.annotations.NullMarked;
