/**
 * One node's copy of the log. {@link dev.tidemark.log.EventLog} is the way in: it opens the log's
 * directory, and joins the packages below into one object that appends, reads and copies segments.
 * Nothing here starts a thread or reads a clock.
 *
 * <p>May use: {@code log.append}, {@code log.archive}, {@code log.disk}, {@code log.event}, {@code
 * log.index}, {@code log.read}, {@code log.record}, {@code log.retention}, {@code log.segment}.
 */
@NullMarked
package dev.tidemark.log;

import org.jspecify.annotations.NullMarked;
