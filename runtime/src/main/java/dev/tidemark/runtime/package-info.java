/** What the parts of a node share: its memory budget. */
@NullMarked
package dev.tidemark.runtime;

import org.jspecify.annotations.NullMarked;
