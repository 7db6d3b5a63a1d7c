/**
 * What a run asked for and saw, as plain values. Nothing here starts a process or reads a clock.
 */
@NullMarked
package dev.tidemark.it.faults.history;

import org.jspecify.annotations.NullMarked;
