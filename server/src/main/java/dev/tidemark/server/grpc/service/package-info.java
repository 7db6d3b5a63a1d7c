/**
 * The services of the {@code tidemark.v1} API, and one class for each kind of streaming call. They
 * pass requests to the node's operations and write the answers. They run on network threads, so
 * none may block.
 *
 * <p>May use: {@code cluster}, {@code log}, {@code node}, {@code policy}, {@code runtime}, {@code
 * server.grpc.access}, {@code server.grpc.budget}, {@code server.grpc.status}, {@code
 * server.grpc.unary}, {@code server.memory}, {@code subscriptions}, {@code v1}.
 */
@NullMarked
package dev.tidemark.server.grpc.service;

import org.jspecify.annotations.NullMarked;
