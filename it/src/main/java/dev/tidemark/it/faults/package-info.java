/** Runs a cluster under load and faults, records what clients see, and checks each guarantee. */
@NullMarked
package dev.tidemark.it.faults;

import org.jspecify.annotations.NullMarked;
