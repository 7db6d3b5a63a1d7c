/**
 * What the catalog says about the repairs of a projection, by which erased and retried events
 * change only the keys that they go to.
 *
 * <p>May use: {@code policy.proto}.
 */
@NullMarked
package dev.tidemark.policy.catalog.repair;

import org.jspecify.annotations.NullMarked;
