/** What a node can be asked to do, whatever protocol asks it. */
@NullMarked
package dev.tidemark.server.ops;

import org.jspecify.annotations.NullMarked;
