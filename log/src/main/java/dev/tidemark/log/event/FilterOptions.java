package dev.tidemark.log.event;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.ArrayList;
import java.util.Arrays;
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
    @Nullable NamePattern streamPattern,
    @Nullable NamePattern typePattern,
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

  private static @Nullable NamePattern compile(String field, String pattern) {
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
      return pattern.isEmpty() ? null : NamePattern.of(pattern);
    } catch (PatternSyntaxException e) {
      throw InvalidInputException.invalid(
          field,
          "the pattern is not in RE2's syntax, with no look-around but a leading ^(?!...): "
              + e.getMessage());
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
        && (typePattern == null || typePattern.matches(type));
  }

  boolean matchesStream(String stream) {
    return (scope == null || scope.stream().anyMatch(SystemEvents.subjectOf(stream)::startsWith))
        && (streamPattern == null || streamPattern.matches(stream));
  }

  /**
   * An RE2 pattern that may begin with {@code ^(?!X)}, once or more. RE2 has no look-ahead, but at
   * the start of a name it is the same as matching X separately.
   */
  public record NamePattern(List<Pattern> excluded, Pattern required) {
    private static final String EXCLUDES = "(?!";

    /** An escape, a quotation or a character class, in which brackets and bars mean nothing. */
    private static final Pattern LITERAL =
        Pattern.compile(
            "(?s)\\\\Q.*?(?:\\\\E|$)|\\\\.|\\[\\^?\\]?(?:\\[:\\^?[a-z]+:\\]|\\\\.|[^\\]])*(?:\\]|$)");

    static NamePattern of(String pattern) {
      if (!pattern.startsWith("^" + EXCLUDES)) {
        return new NamePattern(List.of(), Pattern.compile(pattern));
      }
      String structure = withoutLiterals(pattern);
      var excluded = new ArrayList<Pattern>();
      int rest = 1;
      int depth = 0;
      for (int i = rest; i < structure.length(); i++) {
        char next = structure.charAt(i);
        depth += next == '(' ? 1 : next == ')' ? -1 : 0;
        if (depth < 0) {
          throw new PatternSyntaxException("unexpected )", pattern);
        } else if (depth == 0 && next == '|') {
          throw new PatternSyntaxException("a | after ^(?!...) needs parentheses", pattern);
        } else if (depth == 0 && next == ')' && structure.startsWith(EXCLUDES, rest)) {
          excluded.add(atStart(pattern.substring(rest + EXCLUDES.length(), i)));
          rest = i + 1;
        }
      }
      return new NamePattern(List.copyOf(excluded), atStart(pattern.substring(rest)));
    }

    /** Blanks the literals, and keeps every other character in its place. */
    private static String withoutLiterals(String pattern) {
      char[] structure = pattern.toCharArray();
      for (var literal = LITERAL.matcher(pattern); literal.find(); ) {
        Arrays.fill(structure, literal.start(), literal.end(), '_');
      }
      return new String(structure);
    }

    private static Pattern atStart(String pattern) {
      return Pattern.compile("^(?:" + pattern + ")");
    }

    boolean matches(String name) {
      for (Pattern pattern : excluded) {
        if (pattern.matcher(name).find()) {
          return false;
        }
      }
      return required.matcher(name).find();
    }
  }
}
