/** Takes removed events' payloads off one node's disk. */
@NullMarked
package dev.tidemark.server.removal;

import org.jspecify.annotations.NullMarked;
