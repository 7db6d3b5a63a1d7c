package dev.tidemark.app.declare;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.Tidemark;
import dev.tidemark.app.event.Erased;
import dev.tidemark.app.event.Recorded;
import dev.tidemark.app.event.Redacted;
import dev.tidemark.app.internal.ErasureCodec;
import dev.tidemark.app.internal.EventCodec;
import dev.tidemark.app.internal.EventMetadata;
import dev.tidemark.v1.Event;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceState;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * Which code gets which events.
 *
 * @param <X> what the code is given beside the event
 */
record Routes<X>(List<Route<X>> all) {
  /** A rebuild must not add its spans to the traces of requests that ended long ago. */
  private static final Duration TRACED_FOR = Duration.ofHours(1);

  interface Action<X> {
    void run(Recorded<?> event, X context) throws Exception;
  }

  record Route<X>(Class<?> type, Action<X> action) {}

  Routes<X> with(Class<?> type, Action<X> action) {
    return new Routes<>(Stream.concat(all.stream(), Stream.of(new Route<>(type, action))).toList());
  }

  EventCodec codec() {
    List<Class<?>> types =
        all.stream()
            .<Class<?>>map(Route::type)
            .filter(type -> type != Erased.class && type != Redacted.class)
            .toList();
    if (types.isEmpty()) {
      throw new DeclarationException("it handles no event");
    }
    return new EventCodec(types);
  }

  boolean takesErasures() {
    return all.stream().anyMatch(route -> route.type() == Erased.class);
  }

  /** The record that an event stands for. */
  static Recorded<?> decode(EventCodec codec, Event event, EventMetadata metadata) {
    if (event.getType().equals(ErasureCodec.NOTICE)) {
      return metadata.describe(ErasureCodec.notice(event), event);
    }
    return metadata.describe(
        event.getRedacted()
            ? ErasureCodec.redacted(event)
            : codec.decode(event, metadata.typeVersion()),
        event);
  }

  /** Runs every action that takes the event, within a span of the trace that wrote it. */
  void dispatch(
      Tidemark tidemark, String consumer, Recorded<?> event, EventMetadata metadata, X context)
      throws Exception {
    long startNanos = System.nanoTime();
    Span span = spanFor(tidemark, consumer, event, metadata);
    boolean failed = true;
    try (Scope unused = span.makeCurrent()) {
      for (Route<X> route : all) {
        if (route.type().isInstance(event.event())) {
          route.action().run(event, context);
        }
      }
      failed = false;
    } catch (Exception failure) {
      span.setStatus(StatusCode.ERROR).recordException(failure);
      throw failure;
    } finally {
      span.end();
      tidemark
          .listener()
          .eventHandled(consumer, failed, Duration.ofNanos(System.nanoTime() - startNanos));
    }
  }

  private static Span spanFor(
      Tidemark tidemark, String consumer, Recorded<?> event, EventMetadata metadata) {
    SpanContext writer =
        SpanContext.createFromRemoteParent(
            metadata.texts().getOrDefault(EventMetadata.TRACE_ID, ""),
            metadata.texts().getOrDefault(EventMetadata.SPAN_ID, ""),
            TraceFlags.getSampled(),
            TraceState.getDefault());
    if (!writer.isValid() || event.time().isBefore(Instant.now().minus(TRACED_FOR))) {
      return Span.getInvalid();
    }
    return tidemark
        .openTelemetry()
        .getTracer("dev.tidemark")
        .spanBuilder(consumer + " handles " + event.event().getClass().getSimpleName())
        .setSpanKind(SpanKind.CONSUMER)
        .setParent(Context.root().with(Span.wrap(writer)))
        .setAttribute("tidemark.position", event.position())
        .startSpan();
  }
}
