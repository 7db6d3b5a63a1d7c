/**
 * The Java client. Start at {@link dev.tidemark.client.TidemarkClient}.
 *
 * <p>Requests are immutable values of this package. Answers are the generated {@code
 * dev.tidemark.v1} messages.
 */
@NullMarked
package dev.tidemark.client;

import org.jspecify.annotations.NullMarked;
