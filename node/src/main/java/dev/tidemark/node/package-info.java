/**
 * One log on one node, without any network protocol. {@link dev.tidemark.node.LogNode} opens,
 * starts and closes the log's parts, and {@link dev.tidemark.node.LogOperations} is all that a
 * protocol can ask of it.
 *
 * <p>May use: {@code cluster}, {@code log}, {@code node.admin}, {@code node.api}, {@code
 * node.append}, {@code node.archive}, {@code node.erasure}, {@code node.group}, {@code
 * node.leader}, {@code node.query}, {@code node.read}, {@code node.retention}, {@code
 * node.schedule}, {@code node.spool}, {@code node.status}, {@code node.webhook}, {@code policy},
 * {@code projections}, {@code runtime}, {@code subscriptions}.
 */
@NullMarked
package dev.tidemark.node;

import org.jspecify.annotations.NullMarked;
