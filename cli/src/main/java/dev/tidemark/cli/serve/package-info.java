/**
 * The command serve, which turns options, variables and a settings file into a node's configuration
 * and runs that node.
 *
 * <p>May use: {@code cli.archive}, {@code cli.command}, {@code cli.terminal}, {@code cluster},
 * {@code log}, {@code node}, {@code policy.catalog}, {@code server}.
 */
@NullMarked
package dev.tidemark.cli.serve;

import org.jspecify.annotations.NullMarked;
