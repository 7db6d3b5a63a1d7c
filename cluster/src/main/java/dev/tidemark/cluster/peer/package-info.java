/**
 * Calls between nodes over TCP, optionally under mutual TLS. All calls, Raft's included, share one
 * port.
 *
 * <p>May use: {@code cluster}, {@code cluster.proto}, {@code runtime}.
 */
@NullMarked
package dev.tidemark.cluster.peer;

import org.jspecify.annotations.NullMarked;
