package dev.tidemark.projections.js;

import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.SystemEvents;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import org.graalvm.polyglot.Value;
import org.jspecify.annotations.Nullable;

/**
 * What a source's top level declared.
 *
 * @param streams the selected streams, with no types
 * @param filter what must be read from the log, which is a little more than is handled
 * @param types those with a handler of their own
 * @param any whether there is a handler for all other types
 * @param redacted whether there is a handler for redacted events
 * @param transformed whether transformBy or filterBy is used
 * @param shared whether $initShared is used
 * @param indexes the fields given to indexBy
 * @param output the stream that results go to, if there is one
 */
public record ScriptDeclaration(
    Filter streams,
    Filter filter,
    Set<String> types,
    boolean any,
    boolean redacted,
    Partitioning partitioning,
    boolean transformed,
    boolean shared,
    List<String> indexes,
    @Nullable String output,
    @Nullable WindowRule windows) {
  /** The key under which the state of {@code $initShared} is kept and shown. */
  public static final String SHARED_KEY = "";

  private static final int MAX_INDEXES = 16;
  private static final int MAX_FIELD_CHARS = 128;

  /** How an event gets its keys. */
  public enum Partitioning {
    NONE,
    STREAM,
    CUSTOM
  }

  /** What the prelude's {@code describe} gave, copied out of the context but not yet checked. */
  record Description(
      Filter selection,
      boolean any,
      boolean redacted,
      Partitioning partitioning,
      boolean transformed,
      boolean shared,
      List<String> indexes,
      @Nullable String output,
      @Nullable WindowRule windows) {
    /** May run the user's code, since a script can replace the built-ins that made the value. */
    static Optional<Description> read(Value value) {
      if (value.isNull()) {
        return Optional.empty();
      }
      Value windows = value.getMember("windows");
      return Optional.of(
          new Description(
              new Filter(
                  strings(value.getMember("streams")),
                  strings(value.getMember("streamPrefixes")),
                  strings(value.getMember("types"))),
              value.getMember("any").asBoolean(),
              value.getMember("redacted").asBoolean(),
              Partitioning.valueOf(value.getMember("partitioning").asString()),
              value.getMember("transformed").asBoolean(),
              value.getMember("shared").asBoolean(),
              strings(value.getMember("indexes")),
              value.getMember("output").asString(),
              windows.isNull() ? null : WindowRule.read(windows)));
    }
  }

  static ScriptDeclaration of(String name, Optional<Description> described) throws ScriptFailure {
    if (described.isEmpty()) {
      throw ScriptFailure.everywhere(
          "the source defines no projection; it needs a call like fromAll().when({...})", 0);
    }
    Description it = described.get();
    var streams = new Filter(it.selection().streams(), it.selection().streamPrefixes(), List.of());
    WindowRule windows = it.windows();
    if (windows != null) {
      windows.check();
    }
    var declaration =
        new ScriptDeclaration(
            streams,
            filterOf(streams, it),
            Set.copyOf(it.selection().types()),
            it.any(),
            it.redacted(),
            it.partitioning(),
            it.transformed(),
            it.shared(),
            indexesOf(it.indexes()),
            outputOf(name, it.output()),
            windows);
    declaration.checkOutput();
    return declaration;
  }

  /** Whether rows are stored apart from states. A window's state is in its window entry. */
  public boolean hasRowTable() {
    return transformed && windows == null;
  }

  /** fromAll() leaves out the system's streams. */
  public boolean selects(String stream) {
    return streams.equals(Filter.ALL) ? !stream.startsWith("$") : streams.matches(stream, "");
  }

  public boolean handles(String type) {
    return types.contains(type) || (any && !type.startsWith("$"));
  }

  /** The links among the selected streams' events. */
  public Filter links() {
    return new Filter(streams.streams(), streams.streamPrefixes(), List.of(HandlerInput.LINK));
  }

  /** fromAll() follows no links, since it selects their targets anyway. */
  public boolean followsLinks() {
    return !streams.equals(Filter.ALL);
  }

  /** Whether such an event could reach a handler. */
  public boolean feedsOn(String stream, String type) {
    return selects(stream) && (type.equals(HandlerInput.LINK) ? followsLinks() : handles(type));
  }

  private void checkOutput() throws ScriptFailure {
    for (String type : windows == null ? DerivedEvents.RESULT_TYPES : DerivedEvents.WINDOW_TYPES) {
      if (output != null && feedsOn(output, type)) {
        throw ScriptFailure.everywhere(DerivedEvents.feedsItself(output, type), 0);
      }
    }
  }

  private static List<String> indexesOf(List<String> declared) throws ScriptFailure {
    List<String> fields = declared.stream().distinct().toList();
    if (fields.size() > MAX_INDEXES) {
      throw ScriptFailure.everywhere("indexBy() takes at most " + MAX_INDEXES + " fields", 0);
    }
    for (String field : fields) {
      if (field.length() > MAX_FIELD_CHARS
          || !field.matches("[^.\\p{Cc}\\p{Cs}]+(\\.[^.\\p{Cc}\\p{Cs}]+)*")) {
        throw ScriptFailure.everywhere(
            "indexBy() needs a field like \"total\" or \"address.city\", of at most "
                + MAX_FIELD_CHARS
                + " characters, not \""
                + field
                + '"',
            0);
      }
    }
    return fields;
  }

  private static @Nullable String outputOf(String name, @Nullable String declared)
      throws ScriptFailure {
    if (declared == null) {
      return null;
    }
    if (declared.isEmpty()) {
      return Limits.RESULT_STREAM_PREFIX + name + "-result";
    }
    try {
      Limits.checkUserStream(declared);
      return declared;
    } catch (InvalidInputException e) {
      throw ScriptFailure.everywhere("outputTo(): " + e.getMessage(), 0);
    }
  }

  private static Filter filterOf(Filter selected, Description it) throws ScriptFailure {
    var streams = new ArrayList<>(selected.streams());
    var types = new ArrayList<>(it.selection().types());
    if (!selected.equals(Filter.ALL)) {
      types.add(HandlerInput.LINK);
      if (it.windows() != null) {
        streams.add(WindowRule.CLOCK_STREAM);
      }
    }
    if (it.windows() != null) {
      types.addAll(List.of(WindowRule.TICK_TYPE, WindowRule.WATERMARK_TYPE));
      types.addAll(ClockChange.TYPES);
    }
    var byStream = new Filter(streams, selected.streamPrefixes(), List.of());
    try {
      Limits.check(byStream);
    } catch (InvalidInputException e) {
      throw ScriptFailure.everywhere("the streams cannot be selected: " + e.getMessage(), 0);
    }
    if (types.contains(SystemEvents.STREAM_DELETED)) {
      types.addAll(List.of(SystemEvents.METADATA, SystemEvents.ERASED));
      if (!selected.equals(Filter.ALL)) {
        var prefixes = new ArrayList<>(selected.streamPrefixes());
        prefixes.add(SystemEvents.METADATA_PREFIX);
        byStream = new Filter(streams, prefixes, List.of());
      }
    }
    return it.any() ? byStream : narrow(byStream, types);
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
