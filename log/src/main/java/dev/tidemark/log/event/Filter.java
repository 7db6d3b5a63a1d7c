package dev.tidemark.log.event;

import java.util.List;

/**
 * Selects the events that meet all of these conditions.
 *
 * <ul>
 *   <li>The stream is one of {@code streams} or starts with one of {@code streamPrefixes}, unless
 *       both lists are empty.
 *   <li>The type is one of {@code types}, unless that list is empty.
 *   <li>The event matches the {@link QueryItem query} and the {@link FilterOptions options}.
 * </ul>
 */
public record Filter(
    List<String> streams,
    List<String> streamPrefixes,
    List<String> types,
    List<QueryItem> query,
    FilterOptions options) {
  public static final Filter ALL = new Filter(List.of(), List.of(), List.of());

  public Filter {
    streams = List.copyOf(streams);
    streamPrefixes = List.copyOf(streamPrefixes);
    types = List.copyOf(types);
    query = List.copyOf(query);
  }

  public Filter(List<String> streams, List<String> streamPrefixes, List<String> types) {
    this(streams, streamPrefixes, types, List.of());
  }

  public Filter(
      List<String> streams,
      List<String> streamPrefixes,
      List<String> types,
      List<QueryItem> query) {
    this(streams, streamPrefixes, types, query, FilterOptions.NONE);
  }

  /** A copy that also leaves out every stream that starts with none of these prefixes. */
  public Filter within(List<String> scope) {
    return with(
        new FilterOptions(
            options.streamPattern(),
            options.typePattern(),
            options.firstOnly(),
            List.copyOf(scope),
            options.correlationId(),
            options.erasures()));
  }

  /** A copy that also leaves out every event that lacks this correlation id. */
  public Filter correlatedBy(String id) {
    return with(
        new FilterOptions(
            options.streamPattern(),
            options.typePattern(),
            options.firstOnly(),
            options.scope(),
            id,
            options.erasures()));
  }

  /**
   * A copy that also selects the notices of erasures in its streams, whatever its types and query
   * are.
   */
  public Filter withErasures() {
    return with(
        new FilterOptions(
            options.streamPattern(),
            options.typePattern(),
            options.firstOnly(),
            options.scope(),
            options.correlationId(),
            true));
  }

  private Filter with(FilterOptions changed) {
    return new Filter(streams, streamPrefixes, types, query, changed);
  }

  public boolean matches(Event event) {
    if (isNotice(event)) {
      return selectsFrom(SystemEvents.subjectOf(event.stream()));
    }
    return matchesIgnoringOptions(event)
        && options.matches(event.stream(), event.body().type(), event.revision())
        && options.matchesCorrelation(event.body());
  }

  /** Ignores the options, whose patterns are too slow to match on the apply thread. */
  public boolean matchesIgnoringOptions(Event event) {
    if (isNotice(event)) {
      return matchesStream(SystemEvents.subjectOf(event.stream()));
    }
    NewEvent body = event.body();
    // A user's event of that type would be taken for a notice.
    boolean poses = options.erasures() && body.type().equals(ErasureEvents.NOTICE);
    return !poses
        && matches(event.stream(), body.type())
        && QueryItem.matches(query, body.type(), body.tags());
  }

  /**
   * Looks only at the lists of streams, prefixes and types, and ignores the query and the options.
   */
  public boolean matches(String stream, String type) {
    return (types.isEmpty() || types.contains(type)) && matchesStream(stream);
  }

  /** Whether it may select an event of the stream, going by its name alone. */
  public boolean selectsFrom(String stream) {
    return matchesStream(stream) && options.matchesStream(stream);
  }

  public boolean selectsEveryStream() {
    return streams.isEmpty() && streamPrefixes.isEmpty();
  }

  public boolean matchesStream(String stream) {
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

  private boolean isNotice(Event event) {
    return options.erasures() && ErasureEvents.holdsNotices(event.stream());
  }
}
