/** JavaScript projections and their query models. {@link Projections} is the way in. */
@NullMarked
package dev.tidemark.projections;

import org.jspecify.annotations.NullMarked;
