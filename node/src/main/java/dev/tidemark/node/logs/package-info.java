/**
 * The logs of a cluster besides "default": opening the ones that a node should hold, moving them,
 * and finding those that it does not.
 *
 * <p>May use: {@code node}.
 */
@NullMarked
package dev.tidemark.node.logs;

import org.jspecify.annotations.NullMarked;
