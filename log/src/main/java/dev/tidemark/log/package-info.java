/** The event log of one node: segments, indexes, append conditions, reads and tailing. */
@NullMarked
package dev.tidemark.log;

import org.jspecify.annotations.NullMarked;
