package dev.tidemark.projections.js;

import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.policy.proto.Projection;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import org.graalvm.polyglot.Value;
import org.jspecify.annotations.Nullable;

/**
 * What a source's top level declared.
 *
 * @param filter what must be read from the log, which is a little more than is handled
 * @param types those with a handler of their own
 * @param any whether there is a handler for all other types
 * @param rawLinks whether handlers get links themselves, as with fromAll() and $includeLinks
 * @param redacted whether there is a handler for redacted events
 * @param transformed whether transformBy or filterBy is used
 * @param shared whether $initShared is used
 * @param indexes the fields given to indexBy
 * @param output where results go, if they are written
 */
public record ScriptDeclaration(
    Projection.Dialect dialect,
    Selection selection,
    Filter filter,
    Set<String> types,
    boolean any,
    boolean rawLinks,
    boolean redacted,
    Partitioning partitioning,
    boolean transformed,
    boolean shared,
    List<String> indexes,
    @Nullable ResultStreams output,
    @Nullable WindowRule windows) {
  /** The key under which the state of {@code $initShared} is kept and shown. */
  public static final String SHARED_KEY = "";

  private static final int MAX_INDEXES = 16;
  private static final int MAX_FIELD_CHARS = 128;

  /** KurrentDB takes a blank source, for a projection that does nothing. */
  private static final ScriptDeclaration BLANK =
      new ScriptDeclaration(
          Projection.Dialect.KURRENTDB,
          Selection.NOTHING,
          new Filter(List.of(), List.of(), List.of(SystemEvents.FILLER)),
          Set.of(),
          false,
          false,
          false,
          Partitioning.NONE,
          false,
          false,
          List.of(),
          null,
          null);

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
      boolean includesLinks,
      boolean redacted,
      Partitioning partitioning,
      boolean transformed,
      boolean shared,
      List<String> indexes,
      @Nullable String output,
      @Nullable String keyOutput,
      @Nullable WindowRule windows) {
    /** May run the user's code, since a script can replace the built-ins that made the value. */
    static Optional<Description> read(Value value, Projection definition) {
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
              value.getMember("includesLinks").asBoolean(),
              value.getMember("redacted").asBoolean(),
              Partitioning.valueOf(value.getMember("partitioning").asString()),
              value.getMember("transformed").asBoolean(),
              value.getMember("shared").asBoolean(),
              strings(value.getMember("indexes")),
              value.getMember("output").asString(),
              value.getMember("keyOutput").asString(),
              windows.isNull() ? null : WindowRule.read(windows, definition.getZone())));
    }
  }

  static ScriptDeclaration of(String name, Projection definition, Optional<Description> described)
      throws ScriptFailure {
    boolean kurrentDb = definition.getDialect() == Projection.Dialect.KURRENTDB;
    if (kurrentDb && definition.getSource().isBlank()) {
      return BLANK;
    }
    if (described.isEmpty()) {
      throw ScriptFailure.everywhere(
          "the source defines no projection; it needs a call like fromAll().when({...})", 0);
    }
    Description it = described.get();
    Selection selection = Selection.of(it.selection(), definition.getDialect());
    WindowRule windows = it.windows();
    if (windows != null) {
      windows.check();
    }
    var declaration =
        new ScriptDeclaration(
            definition.getDialect(),
            selection,
            filterOf(selection, it),
            Set.copyOf(it.selection().types()),
            it.any(),
            it.includesLinks() && selection.all(),
            it.redacted(),
            it.partitioning(),
            it.transformed(),
            it.shared(),
            indexesOf(it.indexes()),
            it.output() == null
                ? null
                : ResultStreams.of(name, it.output(), it.keyOutput(), kurrentDb),
            windows);
    declaration.checkOutput();
    return declaration;
  }

  public boolean isKurrentDb() {
    return dialect == Projection.Dialect.KURRENTDB;
  }

  /** Whether rows are stored apart from states. A window's state is in its window entry. */
  public boolean hasRowTable() {
    return transformed && windows == null;
  }

  /** Whether it may take any event of the stream. */
  public boolean selects(String stream) {
    return selection.mayTakeFrom(stream);
  }

  public boolean handles(String type) {
    return types.contains(type) || (any && !type.startsWith("$"));
  }

  /** The links that it follows. Null for fromAll(), which selects their targets anyway. */
  public @Nullable Filter links() {
    Filter named = selection.named();
    return named == null
        ? null
        : new Filter(named.streams(), named.streamPrefixes(), List.of(HandlerInput.LINK));
  }

  /** Whether such an event could reach a handler. */
  public boolean feedsOn(String stream, String type) {
    return takes(stream, type, 0);
  }

  /** Whether the event goes to a handler or, if it is a link, is followed. */
  public boolean takes(Event event) {
    return takes(event.stream(), event.body().type(), event.revision());
  }

  private boolean takes(String stream, String type, long revision) {
    if (type.equals(HandlerInput.LINK)) {
      return selection.names(stream)
          || (rawLinks && selects(stream) && (any || types.contains(type)));
    }
    return selection.takes(stream, type, revision) && handles(type);
  }

  /** As {@link HandlerInput#of}, for an event that it takes. */
  public @Nullable HandlerInput inputOf(Event source, EventLookup lookup, Event handled)
      throws ScriptFailure {
    return rawLinks ? new HandlerInput(source, source) : HandlerInput.of(source, lookup, handled);
  }

  /**
   * Whether to refuse that it derives such an event, since it would handle every one of them.
   * KurrentDB's projections may, and often pass over their own events in the handler.
   */
  boolean refusesToDerive(String stream, String type) {
    return !isKurrentDb() && takes(stream, type, 1);
  }

  private void checkOutput() throws ScriptFailure {
    for (String type : windows == null ? DerivedEvents.RESULT_TYPES : DerivedEvents.WINDOW_TYPES) {
      if (output != null && refusesToDerive(output.stream(), type)) {
        throw ScriptFailure.everywhere(DerivedEvents.feedsItself(output.stream(), type), 0);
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

  private static Filter filterOf(Selection selection, Description it) throws ScriptFailure {
    Filter selected = selection.streams();
    var streams = new ArrayList<>(selected.streams());
    boolean byTypeAlone = selection.named() == null && !selection.all() && !selection.firsts();
    var types = new ArrayList<>(it.selection().types());
    types.addAll(selection.types());
    if (selection.named() != null) {
      types.add(HandlerInput.LINK);
    }
    if (it.windows() != null) {
      if (!selected.equals(Filter.ALL)) {
        streams.add(WindowRule.CLOCK_STREAM);
      }
      types.addAll(List.of(WindowRule.TICK_TYPE, WindowRule.WATERMARK_TYPE));
      types.addAll(ClockChange.TYPES);
    }
    var byStream = new Filter(streams, selected.streamPrefixes(), List.of());
    try {
      Limits.check(byStream);
      Limits.check(new Filter(List.of(), List.of(), List.copyOf(selection.types())));
      Limits.check(Objects.requireNonNullElse(selection.named(), Filter.ALL));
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
    return it.any() && !byTypeAlone ? byStream : narrow(byStream, types);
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
