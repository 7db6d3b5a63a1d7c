/**
 * KurrentDB's three ways to append: Append, BatchAppend and AppendSession. Each collects events in
 * a bounded buffer and commits them as one native append.
 *
 * <p>May use: {@code kurrent.call}, {@code kurrent.convert}, {@code kurrent.proto}, {@code
 * runtime}, {@code v1}.
 */
@NullMarked
package dev.tidemark.kurrent.append;

import org.jspecify.annotations.NullMarked;
