/** Judges a history. Nothing here starts a process or reads a clock. */
@NullMarked
package dev.tidemark.it.faults.check;

import org.jspecify.annotations.NullMarked;
