/**
 * A blocking client that reads the log and the definitions of a running KurrentDB, for {@code
 * tidemark import}. A node does not use it.
 *
 * <p>May use: {@code kurrent.convert}, {@code kurrent.group}, {@code v1}.
 */
@NullMarked
package dev.tidemark.kurrent.source;

import org.jspecify.annotations.NullMarked;
