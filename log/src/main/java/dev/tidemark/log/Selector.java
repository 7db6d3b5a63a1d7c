package dev.tidemark.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** A filter that can judge stored records without decoding them. */
final class Selector {
  /** Each stream costs an index search for every page, so many streams are cheaper to scan for. */
  private static final int MAX_INDEXED_STREAMS = 16;

  private final Filter filter;
  private final List<String> indexedStreams;
  private final byte[][] streams;
  private final byte[][] prefixes;
  private final byte[][] types;

  Selector(Filter filter) {
    this.filter = filter;
    this.streams = encode(filter.streams());
    this.prefixes = encode(filter.streamPrefixes());
    this.types = encode(filter.types());
    boolean indexed = prefixes.length == 0 && streams.length <= MAX_INDEXED_STREAMS;
    this.indexedStreams = indexed ? filter.streams().stream().distinct().toList() : List.of();
  }

  /** The few streams that hold all selected events, or nothing if there are no such few. */
  List<String> indexedStreams() {
    return indexedStreams;
  }

  boolean selects(Event event) {
    return filter.matches(event.stream(), event.body().type());
  }

  boolean selects(StoredRecord record) {
    return selectsStream(record) && selectsType(record);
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
