/**
 * The catalog: the replicated definitions of policies, propagators and users, and the rules for
 * changing them. Start at {@link CatalogChanges}. Nothing here does I/O, starts a thread or reads a
 * clock, so every node that applies the same changes has the same catalog.
 *
 * <p>May use: {@code policy.catalog.repair}, {@code policy.proto}.
 */
@NullMarked
package dev.tidemark.policy.catalog;

import org.jspecify.annotations.NullMarked;
