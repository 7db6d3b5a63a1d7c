package dev.tidemark.client;

import dev.tidemark.v1.Event;
import dev.tidemark.v1.ReadResponse;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Gathers a whole read into a list, on the loop. */
final class EventCollector implements Reading.Sink {
  private final List<Event> events = new ArrayList<>();
  private final CompletableFuture<List<Event>> result = new CompletableFuture<>();
  private final Reading reading;

  private EventCollector(Transport transport, Read read) {
    reading = new Reading(transport, read.message, this);
  }

  static CompletableFuture<List<Event>> collect(Transport transport, Read read) {
    var collector = new EventCollector(transport, read);
    transport.start(collector.reading);
    return collector.result;
  }

  @Override
  public void page(ReadResponse page) {
    events.addAll(page.getEventsList());
    reading.more();
  }

  @Override
  public void end(@Nullable TidemarkException error) {
    if (error == null) {
      result.complete(Collections.unmodifiableList(events));
    } else {
      result.completeExceptionally(error);
    }
  }
}
