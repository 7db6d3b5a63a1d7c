/** Keeps clients that do not read within the memory budget, and notices when memory runs out. */
@NullMarked
package dev.tidemark.server.memory;

import org.jspecify.annotations.NullMarked;
