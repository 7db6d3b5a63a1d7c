package dev.tidemark.projections.js;

import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.FilterOptions;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.policy.proto.Projection;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The events that a source's selector names. An event is selected once, however many of these take
 * it.
 *
 * @param all every stream but the system's
 * @param named the streams and prefixes that are selected by name, whose links are followed
 * @param types from names of the form {@code $et-TYPE}
 * @param firsts from the name {@code $streams}: the first event of each stream
 */
public record Selection(boolean all, @Nullable Filter named, Set<String> types, boolean firsts) {
  static final Selection NOTHING = new Selection(false, null, Set.of(), false);

  /** The system's streams that are stored under their own names. */
  private static final List<String> STORED =
      List.of(Limits.RESULT_STREAM_PREFIX, SystemEvents.METADATA_PREFIX);

  static Selection of(Filter given, Projection.Dialect dialect) throws ScriptFailure {
    var byName = new Filter(given.streams(), given.streamPrefixes(), List.of());
    if (byName.selectsEveryStream()) {
      return new Selection(true, null, Set.of(), false);
    }
    if (dialect == Projection.Dialect.FIRST) {
      return new Selection(false, byName, Set.of(), false);
    }
    var streams = new ArrayList<String>();
    var prefixes = new ArrayList<>(given.streamPrefixes());
    var types = new TreeSet<String>();
    for (String name : given.streams()) {
      if (name.matches("(?s)\\$ce-.+")) {
        prefixes.add(name.substring("$ce-".length()) + "-");
      } else if (name.matches("(?s)\\$et-[^$].*")) {
        types.add(name.substring("$et-".length()));
      } else if (!name.equals("$streams")) {
        streams.add(name);
      }
    }
    for (String name : Stream.concat(streams.stream(), prefixes.stream()).toList()) {
      if (name.startsWith("$")
          && !name.equals(Limits.CLOCK_STREAM)
          && STORED.stream().noneMatch(name::startsWith)) {
        throw ScriptFailure.everywhere(
            "a projection cannot read \""
                + name
                + "\". Of the system's streams, it can read $ce-CATEGORY, $et-TYPE, $streams, $$STREAM and results. For the whole log, use fromAll()",
            0);
      }
    }
    var named = new Filter(streams, prefixes, List.of());
    return new Selection(
        false,
        named.selectsEveryStream() ? null : named,
        types,
        given.streams().contains("$streams"));
  }

  /** The streams that it may take events from. */
  public Filter streams() {
    return named == null || !types.isEmpty() || firsts ? Filter.ALL : named;
  }

  /** Whether it may take any event of the stream. */
  public boolean mayTakeFrom(String stream) {
    return names(stream) || !types.isEmpty() || ((all || firsts) && !stream.startsWith("$"));
  }

  /** Whether it takes the stream as a whole, and not just some events that happen to be in it. */
  public boolean takesAllOf(String stream) {
    return names(stream) || (all && !stream.startsWith("$"));
  }

  boolean names(String stream) {
    return named != null && named.matchesStream(stream);
  }

  /** A stream's deletion is taken if any of its events may have been. */
  boolean takes(String stream, String type, long revision) {
    return takesAllOf(stream)
        || types.contains(type)
        || (firsts && FilterOptions.isFirst(stream, revision))
        || (type.equals(SystemEvents.STREAM_DELETED) && mayTakeFrom(stream));
  }
}
