/** The JSON that the command line prints and webhooks post. */
@NullMarked
package dev.tidemark.server.json;

import org.jspecify.annotations.NullMarked;
