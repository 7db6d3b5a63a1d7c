package dev.tidemark.projections;

import dev.tidemark.log.Filter;
import dev.tidemark.log.InvalidInputException;
import dev.tidemark.log.Limits;
import java.util.List;
import java.util.Optional;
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

  /** What the prelude's {@code describe} gave, copied out of the context but not yet checked. */
  record Description(
      List<String> streams,
      List<String> prefixes,
      List<String> types,
      Partitioning partitioning,
      boolean transformed) {

    /** May run the user's code, since a script can replace the built-ins that made the value. */
    static Optional<Description> read(Value value) {
      if (value.isNull()) {
        return Optional.empty();
      }
      return Optional.of(
          new Description(
              strings(value.getMember("streams")),
              strings(value.getMember("streamPrefixes")),
              strings(value.getMember("types")),
              Partitioning.valueOf(value.getMember("partitioning").asString()),
              value.getMember("transformed").asBoolean()));
    }
  }

  static Shape of(Optional<Description> described) throws ScriptFailure {
    if (described.isEmpty()) {
      throw ScriptFailure.everywhere(
          "the source defines no projection; it needs a call like fromAll().when({...})", 0);
    }
    Description description = described.get();
    List<String> types = description.types();
    var byStream = new Filter(description.streams(), description.prefixes(), List.of());
    try {
      Limits.check(byStream);
    } catch (InvalidInputException e) {
      throw ScriptFailure.everywhere("the streams cannot be selected: " + e.getMessage(), 0);
    }
    return new Shape(
        narrow(byStream, types),
        Set.copyOf(types),
        description.partitioning(),
        description.transformed());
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
