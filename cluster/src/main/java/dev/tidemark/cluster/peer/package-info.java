/** Calls between nodes, Raft's included, over one port. */
@NullMarked
package dev.tidemark.cluster.peer;

import org.jspecify.annotations.NullMarked;
