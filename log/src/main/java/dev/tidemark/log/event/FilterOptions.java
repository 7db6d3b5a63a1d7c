package dev.tidemark.log.event;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The less common conditions of a {@link Filter}. Users write the patterns, so they are RE2
 * patterns, whose matching time is proportional to the length of the name.
 *
 * @param firstOnly selects only revision 0 of users' streams
 * @param scope if present, the reader may see only the streams with these prefixes, and the
 *     metadata streams and side streams of those
 * @param correlationId if present, selects only events that have it
 * @param erasures also selects the notices of erasures in the selected streams
 */
public record FilterOptions(
    @Nullable Pattern streamPattern,
    @Nullable Pattern typePattern,
    boolean firstOnly,
    @Nullable List<String> scope,
    @Nullable String correlationId,
    boolean erasures) {
  public static final FilterOptions NONE = new FilterOptions(null, null, false, null, null, false);

  private static final int MAX_PATTERN_CHARS = 4096;

  /**
   * Bounds a pattern's compiled size. Compiling expands each counted repetition, and nested counts
   * multiply.
   */
  private static final long MAX_WRITTEN_OUT_CHARS = 1 << 20;

  private static final Pattern COUNT = Pattern.compile("(\\d{1,4}),?\\}");

  /**
   * An empty pattern means no restriction. Throws {@link InvalidInputException} for a pattern that
   * cannot be used.
   */
  public static FilterOptions of(String streamPattern, String typePattern) {
    return new FilterOptions(
        compile("stream_pattern", streamPattern),
        compile("type_pattern", typePattern),
        false,
        null,
        null,
        false);
  }

  private static @Nullable Pattern compile(String field, String pattern) {
    long size = pattern.length();
    for (Matcher count = COUNT.matcher(pattern); size <= MAX_WRITTEN_OUT_CHARS && count.find(); ) {
      size *= Math.max(1, Long.parseLong(count.group(1)));
    }
    if (pattern.length() > MAX_PATTERN_CHARS || size > MAX_WRITTEN_OUT_CHARS) {
      throw InvalidInputException.invalid(
          field,
          "the pattern is over " + MAX_PATTERN_CHARS + " characters long, or repeats too much");
    }
    try {
      return pattern.isEmpty() ? null : Pattern.compile(pattern);
    } catch (PatternSyntaxException e) {
      throw InvalidInputException.invalid(
          field, "the pattern is not in RE2's syntax, which has no look-around: " + e.getMessage());
    }
  }

  /** Whether this is the first event of a user's stream. */
  public static boolean isFirst(String stream, long revision) {
    return revision == 0 && !stream.startsWith("$");
  }

  public boolean matchesCorrelation(NewEvent event) {
    return correlationId == null
        || correlationId.equals(Correlation.idIn(event.metadata(), Correlation.ID));
  }

  /** Ignores the correlation id. */
  public boolean matches(String stream, String type, long revision) {
    return matchesStream(stream)
        && (!firstOnly || isFirst(stream, revision))
        && (typePattern == null || typePattern.matcher(type).find());
  }

  boolean matchesStream(String stream) {
    return (scope == null || scope.stream().anyMatch(SystemEvents.subjectOf(stream)::startsWith))
        && (streamPattern == null || streamPattern.matcher(stream).find());
  }
}
