package dev.tidemark.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.log.Append;
import dev.tidemark.log.Event;
import dev.tidemark.log.Expectation;
import dev.tidemark.log.InvalidInputException;
import dev.tidemark.log.Limits;
import dev.tidemark.log.NewEvent;
import dev.tidemark.log.StreamWrite;
import dev.tidemark.projections.History;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A log made from a file with one JSON event a line, as {@code read --json} prints them. Positions
 * and revisions come from the order of the lines.
 */
final class EventFile implements History {
  private static final int MAX_BYTES = 64 << 20;
  private static final Set<String> FIELDS =
      Set.of(
          "position",
          "stream",
          "revision",
          "id",
          "type",
          "data",
          "data_base64",
          "metadata",
          "metadata_base64",
          "tags",
          "content_type",
          "event_time",
          "commit_time");

  private final ObjectMapper mapper =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private final long nowMicros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
  private final List<Event> events = new ArrayList<>();
  private final Map<String, List<Event>> streams = new HashMap<>();

  EventFile(ClientCommand command, String file) {
    int number = 0;
    for (String line :
        (Iterable<String>) TextFile.read(command, file, MAX_BYTES).lines()::iterator) {
      number++;
      try {
        if (!line.isBlank()) {
          add(mapper.readTree(line));
        }
      } catch (JsonProcessingException e) {
        throw command.usage(file + ", line " + number + " is not JSON: " + e.getOriginalMessage());
      } catch (IllegalArgumentException
          | InvalidInputException
          | DateTimeException
          | ArithmeticException e) {
        throw command.usage(file + ", line " + number + ": " + e.getMessage());
      }
    }
  }

  List<Event> events() {
    return events;
  }

  private void add(JsonNode line) {
    line.fieldNames()
        .forEachRemaining(
            field -> {
              if (!FIELDS.contains(field)) {
                throw new IllegalArgumentException("an event has no field \"" + field + '"');
              }
            });
    long position = events.size() + 1L;
    String stream = text(line, "stream");
    var tags = new ArrayList<String>();
    line.path("tags").forEach(tag -> tags.add(tag.asText()));
    var body =
        new NewEvent(
            line.has("id") ? UUID.fromString(text(line, "id")) : new UUID(0, position),
            text(line, "type"),
            bytes(line, "data", "{}"),
            bytes(line, "metadata", ""),
            tags,
            line.path("content_type").asText(NewEvent.JSON),
            micros(line, "event_time", NewEvent.NO_TIME));
    Limits.checkSystem(
        new Append(List.of(new StreamWrite(stream, Expectation.ANY, List.of(body)))));
    List<Event> ofStream = streams.computeIfAbsent(stream, first -> new ArrayList<>());
    var event =
        new Event(position, stream, ofStream.size(), micros(line, "commit_time", nowMicros), body);
    ofStream.add(event);
    events.add(event);
  }

  private static String text(JsonNode line, String field) {
    if (!line.path(field).isTextual()) {
      throw new IllegalArgumentException("the event needs a string \"" + field + '"');
    }
    return line.path(field).asText();
  }

  private static byte[] bytes(JsonNode line, String field, String usual) {
    return line.has(field + "_base64")
        ? Base64.getDecoder().decode(text(line, field + "_base64"))
        : (line.has(field) ? line.path(field).toString() : usual).getBytes(UTF_8);
  }

  private static long micros(JsonNode line, String field, long usual) {
    if (!line.has(field)) {
      return usual;
    }
    Instant time = OffsetDateTime.parse(text(line, field)).toInstant();
    return Math.multiplyExact(time.getEpochSecond(), 1_000_000) + time.getNano() / 1000;
  }

  @Override
  public @Nullable Event at(long position) {
    return position < 1 || position > events.size() ? null : events.get((int) position - 1);
  }

  @Override
  public @Nullable Event at(String stream, long revision) {
    List<Event> ofStream = streams.getOrDefault(stream, List.of());
    return revision < ofStream.size() ? ofStream.get((int) revision) : null;
  }
}
