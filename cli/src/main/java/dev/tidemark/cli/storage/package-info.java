/**
 * The commands that remove events and give disk space back: compaction, erase, reclaim and storage.
 *
 * <p>May use: {@code cli.command}, {@code cli.terminal}, {@code client}, {@code log.record}, {@code
 * node}, {@code v1}.
 */
@NullMarked
package dev.tidemark.cli.storage;

import org.jspecify.annotations.NullMarked;
