/** Keeps the events that a node accepts without a quorum, and merges them later. */
@NullMarked
package dev.tidemark.server.spool;

import org.jspecify.annotations.NullMarked;
