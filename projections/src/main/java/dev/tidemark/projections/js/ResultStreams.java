package dev.tidemark.projections.js;

import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.event.Limits;
import org.jspecify.annotations.Nullable;

/**
 * Where a projection writes its results.
 *
 * @param keyPattern in KurrentDB's dialect, the stream of a key's results, with {0} for the key
 */
public record ResultStreams(String stream, @Nullable String keyPattern) {
  private static final String KEY = "{0}";

  /** An empty or absent name stands for the usual one. */
  static ResultStreams of(
      String projection, String stream, @Nullable String keyPattern, boolean byKey)
      throws ScriptFailure {
    String usual = Limits.RESULT_STREAM_PREFIX + projection;
    if (keyPattern != null && !keyPattern.contains(KEY)) {
      throw ScriptFailure.everywhere(
          "outputTo(): the second name needs " + KEY + " for the key", 0);
    }
    return new ResultStreams(
        stream.isEmpty() ? usual + "-result" : checked(stream),
        !byKey ? null : keyPattern == null ? usual + "-" + KEY + "-result" : checked(keyPattern));
  }

  private static String checked(String stream) throws ScriptFailure {
    try {
      Limits.checkUserStream(stream);
      return stream;
    } catch (InvalidInputException e) {
      throw ScriptFailure.everywhere("results cannot go there: " + e.getMessage(), 0);
    }
  }

  /** A key must not lead into the system's streams through a pattern that starts with it. */
  String ofKey(String key) throws ScriptFailure {
    if (keyPattern == null || key.isEmpty()) {
      return stream;
    }
    String name = keyPattern.replace(KEY, key);
    return keyPattern.startsWith(Limits.RESULT_STREAM_PREFIX) ? name : checked(name);
  }
}
