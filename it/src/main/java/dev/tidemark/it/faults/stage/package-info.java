/** The node processes of a run, and their disks and files. */
@NullMarked
package dev.tidemark.it.faults.stage;

import org.jspecify.annotations.NullMarked;
