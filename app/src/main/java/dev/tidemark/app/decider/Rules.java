package dev.tidemark.app.decider;

import com.fasterxml.jackson.databind.JavaType;
import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.internal.ErasureCodec;
import dev.tidemark.app.internal.EventCodec;
import dev.tidemark.app.internal.EventMetadata;
import dev.tidemark.app.internal.Json;
import dev.tidemark.v1.Event;
import java.util.List;

/** A {@link Decider}, with what its type arguments say about its state and its events. */
final class Rules<C, S> {
  final Decider<C, S, Object> decider;
  final String name;
  final JavaType stateType;
  final Class<?> eventType;
  final EventCodec codec;

  @SuppressWarnings("unchecked") // It is given only events that have passed the codec.
  Rules(Decider<C, S, ?> decider) {
    this.decider = (Decider<C, S, Object>) decider;
    Class<?> type = decider.getClass();
    name = type.isAnonymousClass() ? type.getName() : type.getSimpleName();
    JavaType[] arguments = Json.argumentsOf(type, Decider.class);
    if (arguments.length == 0 || arguments[2].isJavaLangObject()) {
      throw new DeclarationException(
          type.getName() + " must name the class of its events where it implements Decider");
    }
    stateType = arguments[1];
    eventType = arguments[2].getRawClass();
    codec = new EventCodec(List.of(eventType));
  }

  /** The server's own events, such as links, are passed over. */
  S evolve(S state, Event stored) {
    if (stored.getType().startsWith("$")) {
      return state;
    }
    return stored.getRedacted()
        ? decider.evolveRedacted(state, ErasureCodec.redacted(stored))
        : decider.evolve(state, codec.decode(stored, EventMetadata.of(stored).typeVersion()));
  }

  /** The boundary of a command, which must say where its events go. */
  Boundary boundaryOf(C command) {
    Boundary boundary = decider.boundary(command);
    if (boundary.stream.isEmpty()) {
      throw new DeclarationException(
          name + " gives a boundary of " + boundary + " with no stream: add appendingTo");
    }
    return boundary;
  }
}
