/**
 * The commands backup, restore and verify.
 *
 * <p>May use: {@code cli.archive}, {@code cli.command}, {@code cli.serve}, {@code cli.terminal},
 * {@code client}, {@code cluster}, {@code log}, {@code node}, {@code policy.catalog.repair}, {@code
 * policy.proto}, {@code projections.store}, {@code runtime}, {@code v1}.
 */
@NullMarked
package dev.tidemark.cli.backup;

import org.jspecify.annotations.NullMarked;
