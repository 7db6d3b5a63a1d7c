/**
 * KurrentDB's gRPC protocol, in terms of the tidemark.v1 services. Whatever serves a call runs on
 * the network's threads, and does not block.
 */
@NullMarked
package dev.tidemark.kurrent;

import org.jspecify.annotations.NullMarked;
