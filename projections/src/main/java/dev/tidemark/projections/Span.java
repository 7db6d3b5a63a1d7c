package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/** The rows that a query is about: a stretch of their keys, or of one index. */
public final class Span {
  /** One end of a range. The value is null, a boolean, a number or a string. */
  public record Bound(JsonNode value, boolean included) {}

  /** Null for a stretch of keys. */
  final @Nullable String field;

  /** Keys or terms: from the first, and below the second. */
  final byte[] from;

  final byte[] to;

  private Span(@Nullable String field, byte[] from, byte[] to) {
    this.field = field;
    this.from = from;
    this.to = to;
  }

  public static Span keys(String prefix) {
    byte[] first = prefix.getBytes(UTF_8);
    return new Span(null, first, Bytes.pastText(first));
  }

  public static Span prefix(String field, String prefix) {
    byte[] first = Terms.ofPrefix(prefix);
    return new Span(field, first, Bytes.pastText(first));
  }

  /** With one bound, the values of its type; with none, all values. Two must be of one type. */
  public static Span range(String field, @Nullable Bound low, @Nullable Bound high) {
    Bound either = low != null ? low : high;
    if (either == null) {
      return new Span(field, new byte[0], Bytes.pastText(new byte[0]));
    }
    byte[] sample = Terms.of(either.value());
    return new Span(
        field,
        low == null ? Terms.typeStart(sample) : edge(low, !low.included()),
        high == null ? Terms.typeEnd(sample) : edge(high, high.included()));
  }

  private static byte[] edge(Bound bound, boolean pastIt) {
    byte[] term = Terms.of(bound.value());
    return pastIt ? Bytes.pastText(term) : term;
  }
}
