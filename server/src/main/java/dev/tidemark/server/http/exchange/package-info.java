/**
 * What the method routes and the resource routes share: bodies, responses, threads, and calls of
 * the services.
 *
 * <p>May use: {@code node}, {@code runtime}, {@code server.grpc.access}, {@code server.memory}.
 */
@NullMarked
package dev.tidemark.server.http.exchange;

import org.jspecify.annotations.NullMarked;
