/**
 * Every use of a member that Ratis does not make public.
 *
 * <p>May use: {@code cluster}.
 */
@NullMarked
package dev.tidemark.cluster.ratis.internals;

import org.jspecify.annotations.NullMarked;
