package dev.tidemark.log.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.FilterOptions;
import dev.tidemark.log.record.StoredRecord;
import java.util.List;

/** A {@link Filter} that can be applied to stored records without decoding them. */
final class RecordFilter {
  private static final byte[] NOTICES_PREFIX = ErasureEvents.NOTICES_PREFIX.getBytes(UTF_8);

  private final Filter filter;

  private final byte[][] streams;
  private final byte[][] prefixes;
  private final byte[][] types;

  RecordFilter(Filter filter) {
    this.filter = filter;
    this.streams = encode(filter.streams());
    this.prefixes = encode(filter.streamPrefixes());
    this.types = encode(filter.types());
  }

  Filter filter() {
    return filter;
  }

  boolean selects(Event event) {
    return filter.matches(event);
  }

  /** If the record's payload has been removed, its tags are gone too, so the query is ignored. */
  boolean selects(StoredRecord record) {
    if (record.isRedacted()
        || (filter.options().erasures() && record.streamStartsWith(NOTICES_PREFIX))) {
      return filter.matches(record.event());
    }
    return selectsStream(record)
        && selectsType(record)
        && (filter.query().isEmpty() || record.isPayloadRemoved() || record.matches(filter.query()))
        && (filter.options().equals(FilterOptions.NONE) || record.matches(filter.options()))
        && selectsCorrelation(record);
  }

  private boolean selectsCorrelation(StoredRecord record) {
    return filter.options().correlationId() == null
        || (!record.isPayloadRemoved()
            && filter.options().matchesCorrelation(record.event().body()));
  }

  private boolean selectsStream(StoredRecord record) {
    for (byte[] stream : streams) {
      if (record.streamIs(stream)) {
        return true;
      }
    }
    for (byte[] prefix : prefixes) {
      if (record.streamStartsWith(prefix)) {
        return true;
      }
    }
    return streams.length + prefixes.length == 0;
  }

  private boolean selectsType(StoredRecord record) {
    for (byte[] type : types) {
      if (record.typeIs(type)) {
        return true;
      }
    }
    return types.length == 0;
  }

  private static byte[][] encode(List<String> names) {
    return names.stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
  }
}
