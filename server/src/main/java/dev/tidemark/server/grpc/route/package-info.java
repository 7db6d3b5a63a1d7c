/**
 * Takes each call to the log that it names, on this node or on another.
 *
 * <p>May use: {@code cluster}, {@code node}, {@code policy.catalog}, {@code runtime.memory}, {@code
 * server.grpc.access}, {@code server.grpc.budget}, {@code server.grpc.status}, {@code
 * server.security}, {@code v1}.
 */
@NullMarked
package dev.tidemark.server.grpc.route;

import org.jspecify.annotations.NullMarked;
