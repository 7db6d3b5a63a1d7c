/** Posts events to HTTP endpoints. */
@NullMarked
package dev.tidemark.server.webhook;

import org.jspecify.annotations.NullMarked;
