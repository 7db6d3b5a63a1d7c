package dev.tidemark.kurrent.read;

import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.FilterConversion;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp;

/**
 * The validated options of a read or a subscription.
 *
 * @param stream empty for {@code $all}
 * @param at the revision or position that was given, {@link #START} or {@link #END}
 */
public record ReadOptions(ReadReq.Options given, String stream, long at, Filter filter) {
  static final long START = -1;
  public static final long END = Long.MAX_VALUE;

  public static ReadOptions of(ReadReq.Options given) {
    if (!given.hasCount() && !given.hasSubscription()) {
      throw KurrentErrors.invalid("a read needs a count or a subscription");
    } else if (given.hasSubscription()
        && given.getReadDirection() != ReadReq.Options.ReadDirection.Forwards) {
      throw KurrentErrors.invalid("a subscription runs forwards only");
    } else if (given.hasAll()) {
      ReadReq.Options.AllOptions all = given.getAll();
      long position = all.hasEnd() ? END : unsigned(all.getPosition().getCommitPosition());
      return new ReadOptions(given, "", position == 0 ? START : position, filterOf(given));
    } else if (given.hasFilter()) {
      throw KurrentErrors.invalid("only $all can be filtered");
    }
    ReadReq.Options.StreamOptions one = given.getStream();
    String stream = StreamNames.of(one.getStreamIdentifier());
    return new ReadOptions(
        given,
        given.hasCount() && StreamNames.holdsParked(stream)
            ? stream
            : StreamNames.requireReadable(stream),
        one.hasRevision() ? unsigned(one.getRevision()) : one.hasEnd() ? END : START,
        Filter.getDefaultInstance());
  }

  /**
   * The protocol's numbers are unsigned, and the largest means the end. Java sees it as negative.
   */
  public static long unsigned(long number) {
    return number < 0 ? END : number;
  }

  private static Filter filterOf(ReadReq.Options given) {
    if (!given.hasFilter()) {
      return Filter.getDefaultInstance();
    }
    ReadReq.Options.FilterOptions filter = given.getFilter();
    return filter.hasEventType()
        ? FilterConversion.onTypes(
            filter.getEventType().getRegex(), filter.getEventType().getPrefixList())
        : FilterConversion.onStreams(
            filter.getStreamIdentifier().getRegex(), filter.getStreamIdentifier().getPrefixList());
  }

  boolean isAll() {
    return stream.isEmpty();
  }

  public ReadResp response(Event event) {
    return ReadResp.newBuilder()
        .setEvent(
            EventConversion.read(event, given.getResolveLinks(), given.getUuidOption().hasString()))
        .build();
  }
}
