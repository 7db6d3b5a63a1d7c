package dev.tidemark.projections;

import org.jspecify.annotations.Nullable;

/**
 * How one key stands.
 *
 * @param state null if it has none: it is new, or deleted
 * @param row what queries see, which is the state unless transforms change or refuse it
 */
record Update(String key, @Nullable String state, @Nullable String row) {
  static Update plain(String key, @Nullable String state) {
    return new Update(key, state, state);
  }

  int sizeChars() {
    return key.length()
        + (state == null ? 0 : state.length())
        + (row == null || row.equals(state) ? 0 : row.length());
  }
}
