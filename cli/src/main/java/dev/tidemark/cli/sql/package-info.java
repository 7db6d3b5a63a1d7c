/**
 * The command sink sql, which applies a mapping file to PostgreSQL or SQLite through the client's
 * SQL subscription.
 *
 * <p>May use: {@code cli.command}, {@code cli.terminal}, {@code client}, {@code log.event}, {@code
 * node}, {@code v1}.
 */
@NullMarked
package dev.tidemark.cli.sql;

import org.jspecify.annotations.NullMarked;
