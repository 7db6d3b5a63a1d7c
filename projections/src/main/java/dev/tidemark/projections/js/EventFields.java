package dev.tidemark.projections.js;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.graalvm.polyglot.Value;
import org.graalvm.polyglot.proxy.ProxyArray;
import org.graalvm.polyglot.proxy.ProxyExecutable;
import org.jspecify.annotations.Nullable;

/** The fields of an event that are worked out only when a handler asks for them, by name. */
record EventFields(HandlerInput input) implements ProxyExecutable {
  /** As KurrentDB writes a time: with seven decimals. */
  private static final DateTimeFormatter TICKS =
      new DateTimeFormatterBuilder().appendInstant(7).toFormatter(Locale.ROOT);

  @Override
  public @Nullable Object execute(Value... arguments) {
    Event event = input.event();
    NewEvent body = event.body();
    String name = arguments[0].asString();
    return switch (name) {
      case "metadataRaw" -> new String(body.metadata(), UTF_8);
      case "linkMetadataRaw" ->
          input.isLink() ? new String(input.source().body().metadata(), UTF_8) : "";
      case "eventId" -> body.id().toString();
      case "category" -> event.stream().split("-", 2)[0];
      case "contentType" -> body.contentType();
      case "redacted" -> input.isRedacted();
      case "tags" -> ProxyArray.fromArray(body.tags().toArray());
      case "created" -> iso(event.commitTimeMicros());
      case "createdTicks" -> TICKS.format(instant(input.timeMicros()));
      case "declaredJson" -> body.isJson() || body.contentType().equals(NewEvent.DECLARED_JSON);
      case "eventTime" ->
          body.eventTimeMicros() == NewEvent.NO_TIME ? null : iso(body.eventTimeMicros());
      default -> throw new IllegalArgumentException("an event has no field " + name);
    };
  }

  private static String iso(long micros) {
    return instant(micros).toString();
  }

  private static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }
}
