/** The SQL sink: a mapping file, applied through the client's SQL subscription. */
@NullMarked
package dev.tidemark.server.sql;

import org.jspecify.annotations.NullMarked;
