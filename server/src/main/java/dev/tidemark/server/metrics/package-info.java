/** What a node exports at {@code /metrics}. */
@NullMarked
package dev.tidemark.server.metrics;

import org.jspecify.annotations.NullMarked;
