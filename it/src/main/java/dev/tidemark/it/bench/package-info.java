/** Compares Tidemark with its peers, on one machine and in one run. */
@NullMarked
package dev.tidemark.it.bench;

import org.jspecify.annotations.NullMarked;
