/**
 * The resource routes, such as {@code /v1/streams/order-1}, whose JSON a person can type and read.
 *
 * <p>May use: {@code node}, {@code policy}, {@code runtime}, {@code server.http.exchange}, {@code
 * v1}.
 */
@NullMarked
package dev.tidemark.server.http.resource;

import org.jspecify.annotations.NullMarked;
