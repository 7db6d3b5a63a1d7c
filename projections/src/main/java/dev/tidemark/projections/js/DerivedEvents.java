package dev.tidemark.projections.js;

import static dev.tidemark.log.event.Correlation.CAUSED_BY;
import static dev.tidemark.log.event.Correlation.FROM;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendLimits;
import dev.tidemark.log.append.LinkToPrevious;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Correlation;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.catalog.CatalogLimits;
import dev.tidemark.policy.proto.Projection;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The events that one projection derives from one event of the log. The metadata of each names the
 * projections that it has come through, so that a cycle of projections can be detected. It also has
 * the correlation id and the trace of the source.
 */
public final class DerivedEvents {
  /** How often an event may come through one projection in KurrentDB's dialect. Otherwise once. */
  private static final int MAX_KURRENTDB_PASSES = 4;

  private static final String STREAM_LINK = "$@";
  private static final String RESULT = "Result";
  private static final String RESULT_REMOVED = "ResultRemoved";
  private static final String WINDOW_CLOSED = "WindowClosed";
  private static final String WINDOW_REVISED = "WindowRevised";
  static final List<String> RESULT_TYPES = List.of(RESULT, RESULT_REMOVED);
  static final List<String> WINDOW_TYPES = List.of(WINDOW_CLOSED, WINDOW_REVISED);

  /**
   * The result of a window that is closed or corrected. Times are in milliseconds.
   *
   * @param replacesEarlier whether a result has been emitted for the window before
   * @param data the JSON text of the event
   */
  public record WindowResult(
      String key, long start, long end, int revision, boolean replacesEarlier, String data) {}

  private final String name;
  private final long origin;
  private final ScriptDeclaration declaration;
  private final Event source;
  private final List<Append> appends = new ArrayList<>();
  private int bytes;

  public DerivedEvents(String name, long origin, ScriptDeclaration declaration, Event source) {
    this.name = name;
    this.origin = origin;
    this.declaration = declaration;
    this.source = source;
  }

  /** One append for each event, so that the log recognises a repeat whatever batch it comes in. */
  public List<Append> appends() {
    return appends;
  }

  public int bytes() {
    return bytes;
  }

  void fromHandler(String stream, String type, String data, String metadata) throws ScriptFailure {
    if (appends.size() >= ScriptLimits.MAX_EMITS_PER_EVENT) {
      throw failure("one event may derive at most " + ScriptLimits.MAX_EMITS_PER_EVENT + " others");
    }
    if (declaration.refusesToDerive(stream, type)) {
      throw failure(feedsItself(stream, type));
    }
    if (data.length() + metadata.length() > Limits.MAX_EVENT_BYTES) {
      throw failure("the event is larger than the limit of " + Limits.MAX_EVENT_BYTES + " bytes");
    }
    if (!(ProjectionJson.parse("the metadata", metadata) instanceof ObjectNode given)) {
      throw failure("the metadata must be an object");
    }
    add(
        append(stream, nextId(), type, data, metadata(lineage(), given), NewEvent.NO_TIME),
        AppendLimits::check);
  }

  /**
   * Adds the result event for a key whose row has changed. In KurrentDB's dialect it is the bare
   * row, in the key's own stream, and the stream of all results gets a link to it.
   */
  public void result(ResultStreams output, String key, @Nullable String row) throws ScriptFailure {
    String type = row == null ? RESULT_REMOVED : RESULT;
    String stream = output.ofKey(key);
    if (declaration.isKurrentDb()) {
      addResult(stream, type, Objects.requireNonNullElse(row, "null"));
    } else {
      ObjectNode data = ProjectionJson.object().put("key", key);
      addResult(
          stream,
          type,
          (row == null ? data : data.putRawValue("state", new RawValue(row))).toString());
    }
    if (!stream.equals(output.stream())) {
      addResult(output.stream(), HandlerInput.LINK, LinkToPrevious.DATA);
    }
  }

  private void addResult(String stream, String type, String data) throws ScriptFailure {
    String metadata = metadata(lineage(), ProjectionJson.object());
    add(
        append(stream, nextId(), type, data, metadata, NewEvent.NO_TIME),
        AppendLimits::checkSystem);
  }

  /**
   * Adds the result event for a window that is closed or corrected. Its event time is the window's
   * last instant, so that another projection can gather results into longer windows.
   *
   * @return the result's id, which is the same for every build that gives the window this revision
   */
  public UUID window(String stream, WindowResult window, Collection<String> lineage)
      throws ScriptFailure {
    UUID id =
        id(
            "window "
                + window.start()
                + " "
                + window.end()
                + " "
                + window.revision()
                + " "
                + window.key());
    add(
        append(
            stream,
            id,
            window.replacesEarlier() ? WINDOW_REVISED : WINDOW_CLOSED,
            window.data(),
            metadata(lineage, ProjectionJson.object()),
            (window.end() - 1) * 1000),
        boundedByTheLimitOfItsState -> {});
    return id;
  }

  /** The projections that the source event has come through. It fails if this is one of them. */
  public List<String> lineage() throws ScriptFailure {
    byte[] metadata = source.body().metadata();
    if (!Correlation.isDerived(metadata)) {
      return List.of();
    }
    var names = new ArrayList<String>();
    for (JsonNode from :
        ProjectionJson.parse("the event's metadata", new String(metadata, UTF_8)).path(FROM)) {
      if (names.size() == CatalogLimits.MAX_PROPAGATORS
          || from.asText().length() > CatalogLimits.MAX_NAME_LENGTH) {
        throw failure("the event's " + FROM + " is not a list of projections");
      }
      names.add(from.asText());
    }
    if (Collections.frequency(names, name)
        >= (declaration.isKurrentDb() ? MAX_KURRENTDB_PASSES : 1)) {
      throw failure(
          "the projection feeds itself: this event was derived through "
              + String.join(", ", names));
    }
    return names;
  }

  static String feedsItself(String stream, String type) {
    return "the projection would feed itself, since it selects " + type + " in \"" + stream + '"';
  }

  private String metadata(Collection<String> lineage, ObjectNode given) {
    ObjectNode metadata = ProjectionJson.object();
    lineage.forEach(metadata.putArray(FROM)::add);
    metadata.withArrayProperty(FROM).add(name);
    metadata.put(CAUSED_BY, source.body().id().toString());
    for (String key : isFirst() ? List.<String>of() : Correlation.INHERITED) {
      String id = Correlation.idIn(source.body().metadata(), key);
      if (id != null) {
        metadata.put(key, id);
      }
    }
    given.remove(List.of(FROM, CAUSED_BY));
    return metadata.setAll(given).toString();
  }

  private boolean isFirst() {
    return declaration.dialect() == Projection.Dialect.FIRST;
  }

  private UUID nextId() {
    return id("event " + source.position() + " " + appends.size());
  }

  private UUID id(String what) {
    return UUID.nameUUIDFromBytes((name + " " + origin + " " + what).getBytes(UTF_8));
  }

  private Append append(
      String stream, UUID id, String type, String data, String metadata, long timeMicros) {
    var event =
        new NewEvent(
            id,
            type,
            data.getBytes(UTF_8),
            metadata.getBytes(UTF_8),
            List.of(),
            type.equals(HandlerInput.LINK) || (type.equals(STREAM_LINK) && !isFirst())
                ? "text/plain"
                : NewEvent.JSON,
            timeMicros);
    return new Append(List.of(new StreamWrite(stream, Expectation.ANY, List.of(event))));
  }

  private void add(Append append, Consumer<Append> check) throws ScriptFailure {
    try {
      check.accept(append);
    } catch (InvalidInputException e) {
      throw failure("the derived event cannot be written: " + e.getMessage());
    }
    if (bytes + append.encodedBytes() > ScriptLimits.MAX_EMITTED_BYTES_PER_EVENT) {
      throw failure(
          "one event may derive at most "
              + ScriptLimits.MAX_EMITTED_BYTES_PER_EVENT
              + " bytes of others");
    }
    bytes += append.encodedBytes();
    appends.add(append);
  }

  private static ScriptFailure failure(String problem) {
    return ScriptFailure.everywhere(problem, 0);
  }
}
