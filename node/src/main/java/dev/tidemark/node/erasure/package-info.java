/**
 * Erasures as the cluster sees them: ordering one, following it through to what was derived from
 * its events, and its record. What each node does on its own disk is in {@code node.retention}.
 *
 * <p>May use: {@code cluster}, {@code log}, {@code node.api}, {@code node.append}, {@code
 * node.leader}, {@code node.read}, {@code node.retention}, {@code policy}, {@code runtime}, {@code
 * subscriptions}, {@code v1}.
 */
@NullMarked
package dev.tidemark.node.erasure;

import org.jspecify.annotations.NullMarked;
