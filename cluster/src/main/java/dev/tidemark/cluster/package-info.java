/** Replicates the log and the catalog with Apache Ratis. */
@NullMarked
package dev.tidemark.cluster;

import org.jspecify.annotations.NullMarked;
