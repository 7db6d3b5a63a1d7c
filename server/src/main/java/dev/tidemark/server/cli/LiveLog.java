package dev.tidemark.server.cli;

import com.google.protobuf.Timestamp;
import dev.tidemark.client.EventReader;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.log.Event;
import dev.tidemark.log.Filter;
import dev.tidemark.log.NewEvent;
import dev.tidemark.projections.History;
import dev.tidemark.server.json.EventJson;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A server's log, read through a client, in the form that a projection takes. */
record LiveLog(TidemarkClient client) implements History {
  /** Reads up to the head as it is now. */
  void forEach(Filter filter, Consumer<Event> action) {
    var selected =
        dev.tidemark.v1.Filter.newBuilder()
            .addAllStreams(filter.streams())
            .addAllStreamPrefixes(filter.streamPrefixes())
            .addAllTypes(filter.types());
    try (EventReader events = client.scan(Read.all().withFilter(selected.build()))) {
      events.forEach(event -> action.accept(stored(event)));
    }
  }

  @Override
  public @Nullable Event at(long position) {
    return first(Read.all().from(position));
  }

  @Override
  public @Nullable Event at(String stream, long revision) {
    return first(Read.stream(stream).from(revision));
  }

  private @Nullable Event first(Read read) {
    List<dev.tidemark.v1.Event> found = client.read(read.withLimit(1));
    return found.isEmpty() ? null : stored(found.get(0));
  }

  private static Event stored(dev.tidemark.v1.Event event) {
    var body =
        new NewEvent(
            UUID.fromString(event.getId()),
            event.getType(),
            event.getData().toByteArray(),
            event.getMetadata().toByteArray(),
            event.getTagsList(),
            EventJson.contentType(event),
            event.hasEventTime() ? micros(event.getEventTime()) : NewEvent.NO_TIME);
    return new Event(
        event.getPosition(),
        event.getStream(),
        event.getRevision(),
        micros(event.getCommitTime()),
        body);
  }

  private static long micros(Timestamp time) {
    return time.getSeconds() * 1_000_000 + time.getNanos() / 1000;
  }
}
