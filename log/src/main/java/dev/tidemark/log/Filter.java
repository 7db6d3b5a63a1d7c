package dev.tidemark.log;

import java.util.List;

/**
 * Selects events that match one of the streams or prefixes, unless both lists are empty, and one of
 * the types, unless that list is empty.
 */
public record Filter(List<String> streams, List<String> streamPrefixes, List<String> types) {
  public static final Filter ALL = new Filter(List.of(), List.of(), List.of());

  public Filter {
    streams = List.copyOf(streams);
    streamPrefixes = List.copyOf(streamPrefixes);
    types = List.copyOf(types);
  }

  public boolean matches(String stream, String type) {
    return (types.isEmpty() || types.contains(type)) && matchesStream(stream);
  }

  boolean selectsEveryStream() {
    return streams.isEmpty() && streamPrefixes.isEmpty();
  }

  boolean matchesStream(String stream) {
    if (selectsEveryStream() || streams.contains(stream)) {
      return true;
    }
    for (String prefix : streamPrefixes) {
      if (stream.startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }
}
