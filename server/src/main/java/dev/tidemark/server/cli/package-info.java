/** The {@code tidemark} command line. Commands that talk to a server use the Java client. */
@NullMarked
package dev.tidemark.server.cli;

import org.jspecify.annotations.NullMarked;
