package dev.tidemark.kurrent.source;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.JsonConversion;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.kurrent.group.GroupKey;
import dev.tidemark.kurrent.group.GroupSettings;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupInfo;
import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.ListGroupsRequest;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.CreateReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp.ReadEvent.RecordedEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A persistent subscription of another server.
 *
 * @param group has no name yet
 * @param passed null if it starts at the end and has no checkpoint
 */
public record SourceGroup(Group group, @Nullable SourceMark passed, boolean hasParked) {
  /**
   * Reads them from KurrentDB's system streams, since its list of groups leaves out their filters.
   */
  public static List<SourceGroup> readAll(SourceLog log, Consumer<String> problems) {
    JsonNode config;
    try {
      config =
          JsonConversion.tree(
              log.last("$persistentSubscriptionConfig")
                  .orElse(RecordedEvent.getDefaultInstance())
                  .getData());
    } catch (StatusRuntimeException failure) {
      if (failure.getStatus().getCode() != Status.Code.UNIMPLEMENTED) {
        throw failure;
      }
      return ofTidemark(log);
    }
    var groups = new ArrayList<SourceGroup>();
    for (JsonNode entry : config.path("entries")) {
      String stream = entry.path("stream").asText();
      var key = new GroupKey(stream.equals("$all") ? "" : stream, entry.path("group").asText());
      Group group;
      try {
        group = GroupSettings.group(options(key, entry));
      } catch (StatusRuntimeException unusable) {
        problems.accept("group " + key + " is left out: " + unusable.getStatus().getDescription());
        continue;
      }
      try {
        groups.add(
            new SourceGroup(
                group, passed(log, key, entry), log.last(key.systemStream("parked")).isPresent()));
      } catch (IllegalArgumentException unusable) {
        problems.accept("group " + key + " is left out: " + unusable.getMessage());
      }
    }
    return groups;
  }

  private static @Nullable SourceMark passed(SourceLog log, GroupKey key, JsonNode entry) {
    RecordedEvent checkpoint = log.last(key.systemStream("checkpoint")).orElse(null);
    if (checkpoint != null) {
      return SourceMark.parse(
          key.stream(), JsonConversion.tree(checkpoint.getData()).asText(), true);
    }
    // Before 21.6 there was only a number, which is left out when it is 0.
    String given = entry.path("startPosition").asText(entry.path("startFrom").asText("0"));
    SourceMark start = SourceMark.parse(key.stream(), given, false);
    return start.number() < 0 ? null : start;
  }

  private static CreateReq.Options options(GroupKey key, JsonNode entry) {
    var options = CreateReq.Options.newBuilder().setGroupName(key.group());
    options
        .getSettingsBuilder()
        .setResolveLinks(entry.path("resolveLinkTos").asBoolean())
        .setExtraStatistics(entry.path("extraStatistics").asBoolean())
        .setMessageTimeoutMs(entry.path("messageTimeout").asInt())
        .setMaxRetryCount(entry.path("maxRetryCount").asInt())
        .setLiveBufferSize(entry.path("liveBufferSize").asInt())
        .setHistoryBufferSize(entry.path("historyBufferSize").asInt())
        .setReadBatchSize(entry.path("readBatchSize").asInt())
        .setCheckpointAfterMs(entry.path("checkPointAfter").asInt())
        .setMinCheckpointCount(entry.path("minCheckPointCount").asInt())
        .setMaxCheckpointCount(entry.path("maxCheckPointCount").asInt())
        .setMaxSubscriberCount(entry.path("maxSubscriberCount").asInt())
        .setConsumerStrategy(
            entry
                .path("namedConsumerStrategy")
                .asText(
                    entry.path("preferRoundRobin").asBoolean()
                        ? "RoundRobin"
                        : "DispatchToSingle"));
    if (!key.stream().isEmpty()) {
      options
          .getStreamBuilder()
          .setStreamIdentifier(StreamNames.identifier(key.stream()))
          .setEnd(EventConversion.EMPTY);
      return options.build();
    }
    options.getAllBuilder().setEnd(EventConversion.EMPTY);
    JsonNode filter = entry.path("filter");
    if (filter.isObject()) {
      var chosen = options.getAllBuilder().getFilterBuilder();
      var expression =
          filter.path("context").asText().equals("eventtype")
              ? chosen.getEventTypeBuilder()
              : chosen.getStreamIdentifierBuilder();
      String data = filter.path("data").asText();
      if (filter.path("type").asText().equals("regex")) {
        expression.setRegex(data);
      } else {
        Stream.of(data.split(",", -1))
            .filter(prefix -> !prefix.isEmpty())
            .forEach(expression::addPrefix);
      }
    }
    return options.build();
  }

  /** Another Tidemark has no such streams, and serves its own API on the same port. */
  private static List<SourceGroup> ofTidemark(SourceLog log) {
    return GroupsGrpc.newBlockingStub(log.channel)
        .withDeadlineAfter(30, TimeUnit.SECONDS)
        .listGroups(ListGroupsRequest.getDefaultInstance())
        .getGroupsList()
        .stream()
        .map(SourceGroup::of)
        .toList();
  }

  private static SourceGroup of(GroupInfo info) {
    Group group = info.getGroup();
    long next = Math.max(group.getFrom(), info.hasPassed() ? info.getPassed() + 1 : 0);
    return new SourceGroup(
        GroupKey.of(group).label(group),
        new SourceMark(group.getStream(), next - 1, next - 1, true),
        info.getPropagator().getParked() > 0);
  }
}
