/** The clients of a run: writers, readers, subscribers and consumers. */
@NullMarked
package dev.tidemark.it.faults.load;

import org.jspecify.annotations.NullMarked;
