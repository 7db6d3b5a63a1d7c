package dev.tidemark.app.query;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.event.Recorded;
import dev.tidemark.app.internal.EventCodec;
import dev.tidemark.app.internal.EventMetadata;
import dev.tidemark.client.EventReader;
import dev.tidemark.client.Match;
import dev.tidemark.client.Read;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * A read of the events of some types, oldest first. Events of other types are left out, and so are
 * redacted ones. Methods return changed copies.
 */
public final class History<E> {
  private final Tidemark tidemark;
  private final Class<E> type;
  private final EventCodec codec;
  private final Filter filter;
  private final Read read;

  private History(
      Tidemark tidemark, Class<E> type, EventCodec codec, Filter.Builder filter, Read read) {
    this.tidemark = tidemark;
    this.type = type;
    this.codec = codec;
    this.filter = filter.build();
    this.read = read;
  }

  /** The whole log's events of a type, which is a record or a sealed interface of them. */
  public static <E> History<E> of(Tidemark tidemark, Class<E> type) {
    var codec = new EventCodec(List.of(type));
    return new History<>(
        tidemark, type, codec, Filter.newBuilder().addAllTypes(codec.typeNames()), Read.all());
  }

  /** Only this stream. */
  public History<E> inStream(String stream) {
    return new History<>(
        tidemark, type, codec, filter.toBuilder().clearStreams().addStreams(stream), read);
  }

  /** Only events that have all of these tags. */
  public History<E> tagged(String... tags) {
    return new History<>(
        tidemark,
        type,
        codec,
        filter.toBuilder().clearQuery().mergeFrom(Match.tags(tags).filter()),
        read);
  }

  /** Only events that follow from one request. */
  public History<E> correlatedBy(String correlationId) {
    return with(read.withCorrelationId(correlationId));
  }

  /** Only events that were committed at or after this time. */
  public History<E> since(Instant time) {
    return with(read.since(time));
  }

  /** Only events that were committed at or before this time. */
  public History<E> until(Instant time) {
    return with(read.until(time));
  }

  /** Only events at or before this position. */
  public History<E> through(long position) {
    return with(read.through(position));
  }

  private History<E> with(Read narrower) {
    return new History<>(tidemark, type, codec, filter.toBuilder(), narrower);
  }

  /** Reads them in constant memory. */
  public void forEach(Consumer<? super Recorded<E>> action) {
    try (EventReader events = tidemark.client().scan(read.withFilter(filter))) {
      for (Event event : events) {
        if (event.getRedacted()) {
          continue;
        }
        var metadata = EventMetadata.of(event);
        action.accept(
            metadata.describe(type.cast(codec.decode(event, metadata.typeVersion())), event));
      }
    }
  }

  /** Reads them all into memory. */
  public List<Recorded<E>> toList() {
    var all = new ArrayList<Recorded<E>>();
    forEach(all::add);
    return all;
  }
}
