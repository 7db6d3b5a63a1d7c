/**
 * A running node: one log and the ports that serve it. This is the only package of a node that
 * chooses the real clock, threads and consensus. Applications use {@link
 * dev.tidemark.server.EmbeddedNode}.
 *
 * <p>May use: {@code client}, {@code cluster}, {@code node}, {@code runtime}, {@code server.grpc},
 * {@code server.grpc.route}, {@code server.grpc.service}, {@code server.http}, {@code
 * server.memory}, {@code server.metrics}, {@code server.security}.
 */
@NullMarked
package dev.tidemark.server;

import org.jspecify.annotations.NullMarked;
