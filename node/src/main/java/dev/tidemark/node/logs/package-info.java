/**
 * The logs of a cluster besides "default": opening the ones that a node should hold, moving them,
 * and finding those that it does not.
 *
 * <p>May use: {@code cluster}, {@code cluster.commit}, {@code cluster.disk}, {@code
 * cluster.ledger}, {@code cluster.member}, {@code cluster.proto}, {@code cluster.replica}, {@code
 * node}, {@code node.admin}, {@code node.api}, {@code node.append}, {@code node.proto}, {@code
 * node.spool}, {@code node.status}, {@code policy.catalog}, {@code policy.proto}, {@code runtime},
 * {@code runtime.memory}, {@code v1}.
 */
@NullMarked
package dev.tidemark.node.logs;

import org.jspecify.annotations.NullMarked;
