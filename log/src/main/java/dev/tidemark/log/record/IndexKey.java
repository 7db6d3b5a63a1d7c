package dev.tidemark.log.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.FilterOptions;
import dev.tidemark.log.event.SystemEvents;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tag, type, category, correlation id or compaction key by which the index finds events, as 128
 * bits of its SHA-256. Because it is a hash, neither the index nor the record of a removed event
 * holds the text of a tag.
 */
public record IndexKey(long high, long low) {
  public static final int BYTES = 2 * Long.BYTES;

  private static final ThreadLocal<MessageDigest> DIGEST =
      ThreadLocal.withInitial(IndexKey::sha256);

  private static final IndexKey FIRST_OF_STREAM = of("f");

  /** The key of the first event of every user's stream. See {@link FilterOptions#isFirst}. */
  public static IndexKey firstOfStream() {
    return FIRST_OF_STREAM;
  }

  public static IndexKey tag(String tag) {
    return of('g' + tag);
  }

  public static IndexKey type(String type) {
    return of('t' + type);
  }

  public static IndexKey correlation(String id) {
    return of('r' + id);
  }

  /**
   * The key of the events that put schedules of one name. Unlike the name's tag, no user's event
   * has it.
   */
  public static IndexKey scheduleName(IndexKey nameTag) {
    return new IndexKey(~nameTag.high, nameTag.low);
  }

  /** The key of the events that put schedules whose events will have this tag. */
  public static IndexKey scheduledWith(IndexKey tag) {
    return new IndexKey(tag.high, ~tag.low);
  }

  /** The key of the events that projections have derived from the event with this id. */
  public static IndexKey derivedFrom(String id) {
    return of('d' + id);
  }

  /** Reads what {@link #toHex} gives. */
  public static IndexKey ofHex(String hex) {
    return decode(ByteBuffer.wrap(HexFormat.of().parseHex(hex)));
  }

  public String toHex() {
    return HexFormat.of().toHexDigits(high) + HexFormat.of().toHexDigits(low);
  }

  public static IndexKey category(String category) {
    return of('c' + category);
  }

  /** The part of a stream's name, or of a prefix, before its first dash. Null if it has no dash. */
  public static @Nullable String categoryOf(String name) {
    int dash = name.indexOf('-');
    return dash < 0 ? null : name.substring(0, dash);
  }

  /** The compaction key of an event in this stream, or null if none of its tags is a key. */
  static @Nullable IndexKey compactionKey(String stream, List<String> tags) {
    for (String tag : tags) {
      if (tag.startsWith(SystemEvents.KEY_TAG_PREFIX)) {
        return of('k' + stream + '\0' + tag);
      }
    }
    return null;
  }

  public static IndexKey decode(ByteBuffer in) {
    return new IndexKey(in.getLong(), in.getLong());
  }

  public ByteBuffer encode(ByteBuffer out) {
    return out.putLong(high).putLong(low);
  }

  private static IndexKey of(String text) {
    return decode(ByteBuffer.wrap(DIGEST.get().digest(text.getBytes(UTF_8))));
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }
}
