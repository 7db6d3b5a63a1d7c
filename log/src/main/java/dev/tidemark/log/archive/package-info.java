/**
 * Sealed segments as compressed objects in a store that all nodes share. This package has their
 * format, reads them through a cache, and takes the single steps of storing, checking and rewriting
 * one. When to take a step is decided elsewhere.
 *
 * <p>May use: {@code log.disk}, {@code log.index}, {@code log.record}, {@code log.segment}.
 */
@NullMarked
package dev.tidemark.log.archive;

import org.jspecify.annotations.NullMarked;
