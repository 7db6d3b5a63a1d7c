/** Runs real node processes on loopback, for tests, fault runs and benchmarks. */
@NullMarked
package dev.tidemark.it.rig;

import org.jspecify.annotations.NullMarked;
