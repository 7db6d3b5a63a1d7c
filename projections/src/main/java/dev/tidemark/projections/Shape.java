package dev.tidemark.projections;

import dev.tidemark.log.Filter;
import dev.tidemark.log.InvalidInputException;
import dev.tidemark.log.Limits;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.graalvm.polyglot.Value;

/**
 * What a source's top level declared.
 *
 * @param types those with a handler; empty when $any takes them all
 * @param transformed whether rows differ from states, through transformBy or filterBy
 */
record Shape(Filter filter, Set<String> types, Partitioning partitioning, boolean transformed) {
  enum Partitioning {
    NONE,
    STREAM,
    CUSTOM
  }

  /** Reads the result of the prelude's {@code describe}. */
  static Shape of(Value description) throws ScriptFailure {
    if (description.isNull()) {
      throw ScriptFailure.everywhere(
          "the source defines no projection; it needs a call like fromAll().when({...})", 0);
    }
    List<String> streams = strings(description.getMember("streams"));
    List<String> prefixes = strings(description.getMember("streamPrefixes"));
    List<String> types = strings(description.getMember("types"));
    var byStream = new Filter(streams, prefixes, List.of());
    try {
      Limits.check(byStream);
    } catch (InvalidInputException e) {
      throw ScriptFailure.everywhere("the streams cannot be selected: " + e.getMessage(), 0);
    }
    return new Shape(
        narrow(byStream, types),
        Set.copyOf(types),
        Partitioning.valueOf(description.getMember("partitioning").asString()),
        description.getMember("transformed").asBoolean());
  }

  boolean handles(String type) {
    return types.isEmpty() || types.contains(type);
  }

  private static Filter narrow(Filter byStream, List<String> types) {
    var narrowed = new Filter(byStream.streams(), byStream.streamPrefixes(), types);
    try {
      Limits.check(narrowed);
      return narrowed;
    } catch (InvalidInputException tooManyTypes) {
      return byStream;
    }
  }

  private static List<String> strings(Value array) {
    return LongStream.range(0, array.getArraySize())
        .mapToObj(i -> array.getArrayElement(i).asString())
        .toList();
  }
}
