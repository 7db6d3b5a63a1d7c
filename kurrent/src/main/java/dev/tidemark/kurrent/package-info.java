/**
 * KurrentDB's gRPC protocol, served by calling Tidemark's own {@code tidemark.v1} services, which
 * this module calls "native". A server mounts {@link dev.tidemark.kurrent.KurrentProtocol}. All
 * code that serves a call runs on the network's threads, and does not block.
 *
 * <p>May use: {@code kurrent.append}, {@code kurrent.call}, {@code kurrent.convert}, {@code
 * kurrent.group}, {@code kurrent.proto}, {@code kurrent.read}, {@code runtime}, {@code v1}.
 */
@NullMarked
package dev.tidemark.kurrent;

import org.jspecify.annotations.NullMarked;
