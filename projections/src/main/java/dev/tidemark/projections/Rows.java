package dev.tidemark.projections;

import java.util.List;

/**
 * Rows of a query model, in the order of their keys' UTF-8 bytes.
 *
 * @param position the rows reflect every selected event through this position, and no later one
 * @param more whether further rows match
 */
public record Rows(List<Row> rows, long position, boolean more) {
  /** A key and its state as JSON text, after transformBy. */
  public record Row(String key, String state) {}
}
