/**
 * Takes each call to the log that it names, on this node or on another.
 *
 * <p>May use: {@code node}.
 */
@NullMarked
package dev.tidemark.server.grpc.route;

import org.jspecify.annotations.NullMarked;
