/** Pushes the log to subscribers, and runs the epochs and poison handling of named ones. */
@NullMarked
package dev.tidemark.subscriptions;

import org.jspecify.annotations.NullMarked;
