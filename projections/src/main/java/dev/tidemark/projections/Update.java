package dev.tidemark.projections;

import org.jspecify.annotations.Nullable;

/**
 * What one event did to one key.
 *
 * @param row the result of the transforms; null if there are none, or if they refuse the state
 */
record Update(String key, String state, @Nullable String row) {
  int sizeChars() {
    return key.length() + state.length() + (row == null ? 0 : row.length());
  }
}
