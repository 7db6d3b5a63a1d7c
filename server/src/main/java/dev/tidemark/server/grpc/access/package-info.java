/**
 * The interceptors that decide whether a call may reach its service, by its credentials, its user's
 * roles and the cluster that it is meant for.
 *
 * <p>May use: {@code node}, {@code policy.catalog}, {@code policy.proto}, {@code
 * server.grpc.status}, {@code server.security}, {@code v1}.
 */
@NullMarked
package dev.tidemark.server.grpc.access;

import org.jspecify.annotations.NullMarked;
