package dev.tidemark.node.append;

import dev.tidemark.cluster.proto.Lineage;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendLimits;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Limits;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.ScheduleMessages;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.v1.AppendRequest;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A request that is within the limits, together with its conversion to the log's types. */
record CheckedAppend(AppendRequest request, Append append) {
  private static final int MAX_NAME_CHARS = 255;

  /** Throws if the request is malformed or past a limit. */
  static CheckedAppend ofUser(AppendRequest request) {
    for (int w = 0; w < request.getWritesCount(); w++) {
      if (!ScheduleMessages.isChange(request.getWrites(w))) {
        Limits.checkWritable(request.getWrites(w).getStream());
      }
    }
    return ofSystem(request);
  }

  /** The same, except that the node's own streams and event types are allowed. */
  static CheckedAppend ofSystem(AppendRequest request) {

    if (request.hasTimeout()) {
      ApiMessages.timeoutNanos(request.getTimeout());
    }
    checkName("policy", request.getPolicy());
    checkName("caused_by", request.getCausedBy());
    if (request.getReturningCount() > 0 && request.getAck() != AppendRequest.Ack.QUORUM) {
      throw Errors.invalid(
          "returning", "an append with a local acknowledgement cannot return rows");
    }
    Append append = ApiMessages.append(request);
    AppendLimits.checkSystem(append);
    return new CheckedAppend(request, append);
  }

  static void checkName(String field, String name) {
    if (name.length() > MAX_NAME_CHARS) {
      throw Errors.invalid(field, field + " is longer than any name can be");
    }
  }

  /** The append to commit. A basis from another history becomes one that cannot hold. */
  Append within(Lineage lineage) {
    return ApiMessages.isOf(lineage, request.getBasis())
        ? append
        : new Append(append.writes(), append.condition(), Long.MAX_VALUE);
  }

  /**
   * The result with one revision for each write of the request, whose changes of schedules the log
   * has grouped.
   */
  AppendResult.Written asRequested(AppendResult.Written written) {
    if (!ScheduleMessages.hasChange(request)) {
      return written;
    }
    var revisions = new long[request.getWritesCount()];
    int next = written.revisions().length;
    for (int w = revisions.length - 1; w >= 0; w--) {
      revisions[w] =
          ScheduleMessages.isChange(request.getWrites(w)) ? -1 : written.revisions()[--next];
    }
    return new AppendResult.Written(written.first(), written.last(), revisions, written.replayed());
  }

  /** The policy that it names, or empty. */
  String policy() {
    return request.getPolicy();
  }

  /**
   * The streams that it writes to, if one of its policies needs to know them. An erasure waits for
   * the whole log.
   */
  Set<String> streamsUnder(@Nullable List<Policy> policies) {
    return policies == null || !PolicyLookup.anyHasStreamScope(policies) || append.recordsErasure()
        ? Set.of()
        : append.writes().stream()
            .filter(write -> !write.events().isEmpty())
            .map(StreamWrite::stream)
            .collect(Collectors.toUnmodifiableSet());
  }
}
