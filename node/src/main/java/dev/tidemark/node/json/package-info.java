/**
 * Writes events and other objects as JSON, and reads typed times, for webhooks, the HTTP port and
 * the command line.
 *
 * <p>May use: {@code v1}.
 */
@NullMarked
package dev.tidemark.node.json;

import org.jspecify.annotations.NullMarked;
