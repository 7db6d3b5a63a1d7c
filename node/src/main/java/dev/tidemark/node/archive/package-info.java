/**
 * Decides when a node stores, checks, drops, erases and mends segments in the archive. {@link
 * dev.tidemark.node.archive.Archive} is the node's one object for that, over all its logs.
 *
 * <p>May use: {@code cluster}, {@code log}, {@code runtime}, {@code v1}.
 */
@NullMarked
package dev.tidemark.node.archive;

import org.jspecify.annotations.NullMarked;
