package dev.tidemark.app.decider;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.app.internal.Cause;
import dev.tidemark.app.internal.EventCodec.Encoded;
import dev.tidemark.app.internal.EventMetadata;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Schedule;
import io.opentelemetry.api.trace.SpanContext;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Makes the appends of one command: its ids, its metadata, and the guard on its boundary. */
final class CommandAppend {
  private final Rules<?, ?> rules;
  private final Boundary boundary;
  private final CommandOptions options;
  private final Map<String, String> metadata;

  /** Empty if a repeat cannot be recognised. */
  private final String commandId;

  private String correlationId;

  CommandAppend(String log, Rules<?, ?> rules, Boundary boundary, CommandOptions options) {
    this.rules = rules;
    this.boundary = boundary;
    this.options = options;
    Cause cause = Cause.current();
    commandId =
        options.commandId().isEmpty() && cause != null
            ? cause.nextCommandId(log, boundary.stream)
            : options.commandId();
    String inherited = cause != null ? cause.event().correlationId() : commandId;
    correlationId = options.correlationId().isEmpty() ? inherited : options.correlationId();
    metadata = new LinkedHashMap<>(options.metadata());
    if (!commandId.isEmpty()) {
      metadata.put(
          EventMetadata.CAUSATION_ID, cause != null ? cause.event().id().toString() : commandId);
    }
  }

  boolean hasCommandId() {
    return !commandId.isEmpty();
  }

  /** Known once it has made an append. */
  String correlationId() {
    return correlationId;
  }

  /** The append that records a decision, if the state is still as it was known. */
  Append of(Decision<?> decision, List<Encoded> events, KnownState<?> known, SpanContext span) {
    if (correlationId.isEmpty()) {
      correlationId = events.get(0).event().id().toString();
    }
    var texts = new LinkedHashMap<>(metadata);
    texts.put(EventMetadata.CORRELATION_ID, correlationId);
    if (span.isValid() && span.isSampled()) {
      texts.put(EventMetadata.TRACE_ID, span.getTraceId());
      texts.put(EventMetadata.SPAN_ID, span.getSpanId());
    }
    var finished = new ArrayList<NewEvent>(events.size());
    events.forEach(event -> finished.add(finish(event, "event " + finished.size(), texts)));
    Append append = guarded(finished, known);
    for (Decision.Timer timer : decision.timers) {
      NewEvent event = finish(rules.codec.encode(timer.event()), "timer " + timer.name(), texts);
      Instant at = timer.at();
      append =
          append.scheduling(
              at != null
                  ? Schedule.of(timer.name(), boundary.stream, event, at)
                  : Schedule.of(timer.name(), boundary.stream, event, timer.delay()));
    }
    for (String name : decision.cancelled) {
      append =
          append.cancelling(
              name, boundary.stream, hasCommandId() ? idOf("timer " + name) : UUID.randomUUID());
    }
    return waiting(append);
  }

  private Append guarded(List<NewEvent> events, KnownState<?> known) {
    if (boundary.isStream()) {
      return known.revision() < 0
          ? Append.to(boundary.stream, Expect.none(), events)
          : Append.to(boundary.stream, Expect.revision(known.revision()), events)
              .ifIntactSince(known.position(), known.logId());
    }
    Append append =
        Append.to(boundary.stream, Expect.any(), events)
            .failIf(boundary.match(rules.codec.typeNames()), known.position());
    return known.position() == 0 ? append : append.ifIntactSince(known.position(), known.logId());
  }

  /**
   * An append that can never be written, and has the id of the command's first event. If the
   * command is in the log, the server answers this as its repeat: with its position, its wait and
   * its rows.
   */
  Append probe() {
    return waiting(
        Append.to(
            boundary.stream,
            Expect.revision(Long.MAX_VALUE),
            NewEvent.json("Probe", "{}").withId(idOf("event 0"))));
  }

  private Append waiting(Append append) {
    Append whole = options.policy().isEmpty() ? append : append.withPolicy(options.policy());
    for (String projection : options.returning()) {
      whole = whole.returning(projection);
    }
    return hasCommandId() ? whole.withRepeatsById() : whole;
  }

  private NewEvent finish(Encoded encoded, String part, Map<String, String> texts) {
    NewEvent event =
        encoded.event().withMetadata(new EventMetadata(texts, encoded.typeVersion()).encode());
    return hasCommandId() ? event.withId(idOf(part)) : event;
  }

  /** These ids are stored, and a later release must make the same ones. */
  private UUID idOf(String part) {
    return UUID.nameUUIDFromBytes((commandId + "\n" + part).getBytes(UTF_8));
  }
}
