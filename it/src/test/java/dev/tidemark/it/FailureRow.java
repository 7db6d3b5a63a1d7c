package dev.tidemark.it;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a test that follows a row of the failure table in docs/operations.md on real processes: it
 * causes the failure, checks what Tidemark does, and does what the operator is told to.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface FailureRow {
  /** The whole text of the first column, for each row that the test follows. */
  String[] value();
}
