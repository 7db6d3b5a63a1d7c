package dev.tidemark.kurrent.group;

import dev.tidemark.kurrent.convert.FilterConversion;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.kurrent.read.ReadOptions;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupInfo;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.CreateReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.SubscriptionInfo;

/** Converts a persistent subscription's settings. Those without an effect are kept as labels. */
public final class GroupSettings {
  private static final String START = "kurrent.start-from";
  private static final String STATISTICS = "kurrent.extra-statistics";
  private static final String LIVE_BUFFER = "kurrent.live-buffer-size";
  private static final String HISTORY_BUFFER = "kurrent.history-buffer-size";
  private static final String READ_BATCH = "kurrent.read-batch-size";
  private static final String CHECKPOINT_AFTER = "kurrent.checkpoint-after-ms";
  private static final String CHECKPOINT_MIN = "kurrent.min-checkpoint-count";
  private static final String CHECKPOINT_MAX = "kurrent.max-checkpoint-count";

  private static final long TICKS_PER_MILLISECOND = 10_000;
  private static final long FROM_END = -1;

  private GroupSettings() {}

  @SuppressWarnings("deprecation") // Older clients send only the deprecated fields.
  static GroupKey key(CreateReq.Options options) {
    return GroupKey.of(
        options.hasAll(),
        options.hasStream()
            ? options.getStream().getStreamIdentifier()
            : options.getStreamIdentifier(),
        options.getGroupName());
  }

  /** Returns the native group, without a name. */
  public static Group group(CreateReq.Options options) {
    GroupKey key = key(options);
    CreateReq.Settings settings = options.getSettings();
    long start = start(options);
    CreateReq.Position position = options.getAll().getPosition();
    if (settings.getReadBatchSize() >= settings.getHistoryBufferSize()) {
      throw key.failed("the read batch size must be less than the history buffer size");
    } else if (Long.compareUnsigned(position.getPreparePosition(), position.getCommitPosition())
        > 0) {
      throw key.failed("the start's prepare position must not be greater than its commit position");
    }
    int timeoutMillis = millis(settings.getMessageTimeoutMs(), settings.getMessageTimeoutTicks());
    var group =
        Group.newBuilder()
            .setStream(key.stream().isEmpty() ? "" : StreamNames.requireReadable(key.stream()))
            .setStrategy(strategy(key, settings))
            .setMaxRetries(settings.getMaxRetryCount())
            .setMaxMembers(settings.getMaxSubscriberCount())
            .setResolveLinks(settings.getResolveLinks())
            .putLabels(GroupKey.LABEL, key.group())
            .putLabels(START, formatPosition(key, start))
            .putLabels(STATISTICS, String.valueOf(settings.getExtraStatistics()))
            .putLabels(LIVE_BUFFER, String.valueOf(settings.getLiveBufferSize()))
            .putLabels(HISTORY_BUFFER, String.valueOf(settings.getHistoryBufferSize()))
            .putLabels(READ_BATCH, String.valueOf(settings.getReadBatchSize()))
            .putLabels(CHECKPOINT_MIN, String.valueOf(settings.getMinCheckpointCount()))
            .putLabels(CHECKPOINT_MAX, String.valueOf(settings.getMaxCheckpointCount()))
            .putLabels(
                CHECKPOINT_AFTER,
                String.valueOf(
                    millis(settings.getCheckpointAfterMs(), settings.getCheckpointAfterTicks())));
    group
        .getMessageTimeoutBuilder()
        .setSeconds(timeoutMillis / 1000)
        .setNanos(timeoutMillis % 1000 * 1_000_000);
    if (start == FROM_END) {
      group.setFromEnd(true);
    } else if (start > 0) {
      group.setFrom(start);
    }
    if (options.getAll().hasFilter()) {
      group.setFilter(filter(options.getAll().getFilter()));
    }
    return group.build();
  }

  /** A copy that begins at this revision or, for the whole log, position. */
  public static Group startingAt(Group group, long start) {
    return group.toBuilder()
        .setFrom(start)
        .putLabels(START, formatPosition(GroupKey.of(group), start))
        .build();
  }

  @SuppressWarnings("deprecation") // Older clients send only the deprecated fields.
  private static long start(CreateReq.Options options) {
    if (options.getAll().hasEnd() || options.getStream().hasEnd()) {
      return FROM_END;
    }
    long given =
        switch (options.getStreamOptionCase()) {
          case ALL -> options.getAll().getPosition().getCommitPosition();
          case STREAM -> options.getStream().getRevision();
          case STREAMOPTION_NOT_SET -> options.getSettings().getRevision();
        };
    return ReadOptions.unsigned(given) == ReadOptions.END ? FROM_END : given;
  }

  private static Filter filter(CreateReq.AllOptions.FilterOptions filter) {
    return filter.hasEventType()
        ? FilterConversion.onTypes(
            filter.getEventType().getRegex(), filter.getEventType().getPrefixList())
        : FilterConversion.onStreams(
            filter.getStreamIdentifier().getRegex(), filter.getStreamIdentifier().getPrefixList());
  }

  @SuppressWarnings("deprecation") // An update has only the deprecated field.
  private static Group.Strategy strategy(GroupKey key, CreateReq.Settings settings) {
    String name =
        settings.getConsumerStrategy().isEmpty()
            ? settings.getNamedConsumerStrategy().name()
            : settings.getConsumerStrategy();
    return switch (name) {
      case "RoundRobin" -> Group.Strategy.ROUND_ROBIN;
      case "DispatchToSingle" -> Group.Strategy.SINGLE;
      case "Pinned" -> Group.Strategy.PINNED;
      case "PinnedByCorrelation" -> Group.Strategy.PINNED_BY_CORRELATION;
      default ->
          throw key.failed(
              "the consumer strategy must be RoundRobin, DispatchToSingle, Pinned or PinnedByCorrelation");
    };
  }

  /** A client gives a duration in milliseconds or in ticks, and leaves the other at 0. */
  private static int millis(int millis, long ticks) {
    return (int) Math.max(0, Math.min(Integer.MAX_VALUE, millis + ticks / TICKS_PER_MILLISECOND));
  }

  static SubscriptionInfo info(GroupInfo info) {
    Group group = info.getGroup();
    GroupKey key = GroupKey.of(group);
    int inFlight = info.getMembersList().stream().mapToInt(GroupInfo.Member::getInFlight).sum();
    var timeout = group.getMessageTimeout();
    var result =
        SubscriptionInfo.newBuilder()
            .setEventSource(key.source())
            .setGroupName(key.group())
            .setStatus(status(info))
            .setTotalItems(info.getDelivered())
            .setLastCheckpointedEventPosition(
                info.hasPassed() ? formatPosition(key, info.getPassed()) : "")
            .setLastKnownEventPosition(info.hasLast() ? formatPosition(key, info.getLast()) : "")
            .setResolveLinkTos(group.getResolveLinks())
            .setStartFrom(
                group.getLabelsOrDefault(
                    START, formatPosition(key, group.getFromEnd() ? FROM_END : group.getFrom())))
            .setMessageTimeoutMilliseconds(
                millis(timeout.getNanos() / 1_000_000, timeout.getSeconds() * 10_000_000))
            .setExtraStatistics(Boolean.parseBoolean(group.getLabelsOrDefault(STATISTICS, "")))
            .setMaxRetryCount(group.getMaxRetries())
            .setLiveBufferSize(number(group, LIVE_BUFFER, 500))
            .setBufferSize(number(group, HISTORY_BUFFER, 500))
            .setReadBatchSize(number(group, READ_BATCH, 20))
            .setCheckPointAfterMilliseconds(number(group, CHECKPOINT_AFTER, 2000))
            .setMinCheckPointCount(number(group, CHECKPOINT_MIN, 10))
            .setMaxCheckPointCount(number(group, CHECKPOINT_MAX, 1000))
            .setReadBufferCount(info.getWaiting())
            .setTotalInFlightMessages(inFlight)
            .setOutstandingMessagesCount(inFlight)
            .setNamedConsumerStrategy(
                switch (group.getStrategy()) {
                  case SINGLE -> "DispatchToSingle";
                  case PINNED -> "Pinned";
                  case PINNED_BY_CORRELATION -> "PinnedByCorrelation";
                  case ROUND_ROBIN, UNRECOGNIZED -> "RoundRobin";
                })
            .setMaxSubscriberCount(group.getMaxMembers())
            .setParkedMessageCount(info.getPropagator().getParked());
    for (GroupInfo.Member member : info.getMembersList()) {
      result
          .addConnectionsBuilder()
          .setConnectionName(member.getName())
          .setTotalItems(member.getDelivered())
          .setInFlightMessages(member.getInFlight())
          .setAvailableSlots(member.getMaxInFlight() - member.getInFlight());
    }
    return result.build();
  }

  private static String status(GroupInfo info) {
    return switch (info.getPropagator().getState()) {
      case PAUSED, FAULTED -> "Paused";
      case CATCHING_UP -> "Behind";
      default -> "Live";
    };
  }

  private static String formatPosition(GroupKey key, long number) {
    return key.stream().isEmpty() ? "C:" + number + "/P:" + number : Long.toString(number);
  }

  /**
   * A native caller may have put anything in a label, or nothing. KurrentDB's default then stands
   * in, since clients send these numbers back in an update.
   */
  private static int number(Group group, String label, int otherwise) {
    try {
      return Integer.parseInt(group.getLabelsOrDefault(label, ""));
    } catch (NumberFormatException other) {
      return otherwise;
    }
  }
}
