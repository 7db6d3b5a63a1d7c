/** Drives a store with appends and measures it. */
@NullMarked
package dev.tidemark.server.bench;

import org.jspecify.annotations.NullMarked;
