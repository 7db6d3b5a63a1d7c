/**
 * Answers calls from futures, by their deadlines.
 *
 * <p>May use: {@code node.api}, {@code runtime}, {@code server.grpc.budget}, {@code
 * server.grpc.status}.
 */
@NullMarked
package dev.tidemark.server.grpc.unary;

import org.jspecify.annotations.NullMarked;
