/**
 * Removing events. Deleting, compacting and erasing append system events. The sweeper then rewrites
 * this node's segments to free the space.
 *
 * <p>May use: {@code cluster}, {@code log}, {@code node.api}, {@code node.append}, {@code
 * node.archive}, {@code node.proto}, {@code node.read}, {@code node.spool}, {@code policy}, {@code
 * projections}, {@code runtime}, {@code subscriptions}, {@code v1}.
 */
@NullMarked
package dev.tidemark.node.retention;

import org.jspecify.annotations.NullMarked;
