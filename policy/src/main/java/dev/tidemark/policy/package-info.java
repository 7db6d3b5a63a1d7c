/**
 * The catalog of policies and propagators, and the tracker of held acknowledgements. Nothing here
 * does I/O, starts a thread or reads a clock.
 */
@NullMarked
package dev.tidemark.policy;

import org.jspecify.annotations.NullMarked;
