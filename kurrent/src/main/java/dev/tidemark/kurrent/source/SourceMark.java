package dev.tidemark.kurrent.source;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far a reader has come in another server's log.
 *
 * @param stream empty for {@code $all}
 * @param number a revision, or a commit position
 * @param included whether the event there has been handled too, and not only those before it
 */
public record SourceMark(String stream, long number, long prepare, boolean included) {
  private static final Pattern POSITION = Pattern.compile("C:(-?\\d{1,18})/P:(-?\\d{1,18})");
  private static final Pattern REVISION = Pattern.compile("\\G(.+?): (-?\\d{1,18})(?:; ?|$)");

  /**
   * Reads a group's checkpoint or start. Throws {@link IllegalArgumentException} if it is neither.
   */
  static SourceMark parse(String stream, String text, boolean included) {
    Matcher position = POSITION.matcher(text);
    if (stream.isEmpty() && position.lookingAt()) {
      return new SourceMark(
          "", Long.parseLong(position.group(1)), Long.parseLong(position.group(2)), included);
    } else if (!stream.isEmpty() && text.matches("-?\\d{1,18}")) {
      return new SourceMark(stream, Long.parseLong(text), 0, included);
    }
    throw new IllegalArgumentException("its position \"" + text + "\" is not understood");
  }

  /**
   * Reads the position in a projection's statistics: a place in the log, or in each of its streams.
   */
  static List<SourceMark> ofStatistics(String text) {
    if (POSITION.matcher(text).lookingAt()) {
      return List.of(parse("", text, true));
    }
    var marks = new ArrayList<SourceMark>();
    for (Matcher one = REVISION.matcher(text); one.find(); ) {
      marks.add(parse(one.group(1), one.group(2), true));
    }
    if (marks.isEmpty() && !text.isEmpty()) {
      throw new IllegalArgumentException("its position \"" + text + "\" is not understood");
    }
    return marks;
  }

  /** Reads the same from the metadata of a projection's checkpoint. */
  static List<SourceMark> ofCheckpoint(JsonNode tag) {
    if (tag.has("$c")) {
      return List.of(new SourceMark("", tag.path("$c").asLong(), tag.path("$p").asLong(), true));
    }
    return tag.path("$s").properties().stream()
        .map(one -> new SourceMark(one.getKey(), one.getValue().asLong(), 0, true))
        .toList();
  }

  /** Whether it is in a stream such as {@code $ce-order}, which a copy numbers afresh. */
  public boolean isInDerivedStream() {
    return !SourceEvent.isCopied(stream);
  }
}
