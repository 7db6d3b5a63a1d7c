package dev.tidemark.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something that events are indexed by, as 128 bits of its SHA-256. So neither the index nor what
 * is left of a removed event holds the text of a tag.
 */
record Term(long high, long low) {
  static final int BYTES = 2 * Long.BYTES;

  private static final ThreadLocal<MessageDigest> DIGEST = ThreadLocal.withInitial(Term::sha256);

  /** See {@link Refinement#isFirst}. */
  static Term first() {
    return of("f");
  }

  static Term tag(String tag) {
    return of('g' + tag);
  }

  static Term type(String type) {
    return of('t' + type);
  }

  static Term category(String category) {
    return of('c' + category);
  }

  /** What a stream's name, or a prefix of it, has before its first dash; null without one. */
  static @Nullable String categoryOf(String name) {
    int dash = name.indexOf('-');
    return dash < 0 ? null : name.substring(0, dash);
  }

  /** The key by which compaction knows an event of this stream, if the tags give one. */
  static @Nullable Term key(String stream, List<String> tags) {
    for (String tag : tags) {
      if (tag.startsWith(SystemEvents.KEY_TAG_PREFIX)) {
        return of('k' + stream + '\0' + tag);
      }
    }
    return null;
  }

  static Term get(ByteBuffer in) {
    return new Term(in.getLong(), in.getLong());
  }

  ByteBuffer putInto(ByteBuffer out) {
    return out.putLong(high).putLong(low);
  }

  private static Term of(String text) {
    return get(ByteBuffer.wrap(DIGEST.get().digest(text.getBytes(UTF_8))));
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }
}
