/**
 * The gRPC port: its sockets and threads, and the order in which a call passes the checks on its
 * way to a service.
 *
 * <p>May use: {@code cluster}, {@code kurrent}, {@code node}, {@code policy.catalog}, {@code
 * runtime}, {@code server.grpc.access}, {@code server.grpc.budget}, {@code server.grpc.route},
 * {@code server.grpc.service}, {@code server.memory}, {@code server.security}, {@code v1}.
 */
@NullMarked
package dev.tidemark.server.grpc;

import org.jspecify.annotations.NullMarked;
