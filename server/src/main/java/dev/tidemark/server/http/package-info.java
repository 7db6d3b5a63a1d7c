/**
 * The HTTP port: the API as JSON, metrics, health probes and the web console.
 *
 * <p>May use: {@code cluster}, {@code node}, {@code policy.proto}, {@code runtime}, {@code
 * server.grpc}, {@code server.grpc.status}, {@code server.http.exchange}, {@code
 * server.http.resource}, {@code server.memory}, {@code server.security}, {@code v1}.
 */
@NullMarked
package dev.tidemark.server.http;

import org.jspecify.annotations.NullMarked;
