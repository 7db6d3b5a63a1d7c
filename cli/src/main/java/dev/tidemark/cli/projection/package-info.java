/**
 * The command projection. Its subcommand test runs a script in this process, on a file of events or
 * on a server's log.
 *
 * <p>May use: {@code cli.command}, {@code cli.propagator}, {@code cli.terminal}, {@code
 * cli.transfer}, {@code client}, {@code log}, {@code node}, {@code policy.proto}, {@code
 * projections}, {@code runtime}, {@code v1}.
 */
@NullMarked
package dev.tidemark.cli.projection;

import org.jspecify.annotations.NullMarked;
