/** Chooses faults, and causes them. */
@NullMarked
package dev.tidemark.it.faults.inject;

import org.jspecify.annotations.NullMarked;
