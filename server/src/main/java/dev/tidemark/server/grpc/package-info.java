/** The tidemark.v1 services. */
@NullMarked
package dev.tidemark.server.grpc;

import org.jspecify.annotations.NullMarked;
