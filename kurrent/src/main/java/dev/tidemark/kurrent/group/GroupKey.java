package dev.tidemark.kurrent.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupInfo;
import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.ListGroupsRequest;
import dev.tidemark.v1.ListGroupsResponse;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.kurrent.dbclient.proto.shared.Shared;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/**
 * How KurrentDB identifies a persistent subscription. In KurrentDB, groups on different streams may
 * share a name, whereas a Tidemark propagator's name is unique.
 *
 * @param stream empty for {@code $all}
 */
public record GroupKey(String stream, String group) {
  static final String LABEL = "kurrent.group";

  private static final int MAX_GROUP_CHARS = 255;
  private static final int MAX_STEM_CHARS = 48;
  private static final int HASH_CHARS = 12;
  private static final Pattern PROPAGATOR_NAME =
      Pattern.compile("(?!none$)[A-Za-z0-9][A-Za-z0-9._-]{0,63}");

  static GroupKey of(boolean all, Shared.StreamIdentifier stream, String group) {
    if (group.isEmpty() || group.length() > MAX_GROUP_CHARS) {
      throw KurrentErrors.invalid(
          "a group's name must have 1 to " + MAX_GROUP_CHARS + " characters");
    }
    return new GroupKey(streamOf(all, stream), group);
  }

  static String streamOf(boolean all, Shared.StreamIdentifier stream) {
    return all || StreamNames.of(stream).equals("$all") ? "" : StreamNames.of(stream);
  }

  /** A group that was created through the native API has no label, and keeps its own name. */
  public static GroupKey of(Group group) {
    return new GroupKey(group.getStream(), group.getLabelsOrDefault(LABEL, group.getName()));
  }

  static CompletableFuture<List<GroupInfo>> list(Caller caller) {
    return caller
        .callUnary(GroupsGrpc.getListGroupsMethod(), ListGroupsRequest.getDefaultInstance())
        .thenApply(ListGroupsResponse::getGroupsList);
  }

  CompletableFuture<Optional<GroupInfo>> lookUp(Caller caller) {
    return list(caller)
        .thenApply(all -> all.stream().filter(info -> equals(of(info.getGroup()))).findFirst());
  }

  CompletableFuture<GroupInfo> find(Caller caller) {
    return lookUp(caller).thenApply(found -> found.orElseThrow(this::doesNotExist));
  }

  /** A copy of the group that has this key whatever it is named. */
  public Group label(Group named) {
    return named.toBuilder().clearName().putLabels(LABEL, group).build();
  }

  /** The name to try first for the propagator. If it is taken, {@link #hashedName} is used. */
  public String preferredName() {
    return PROPAGATOR_NAME.matcher(group).matches() ? group : hashedName();
  }

  public String hashedName() {
    String stem = group.replaceAll("[^A-Za-z0-9._-]+", "-").replaceFirst("^[._-]+", "");
    UUID hash = UUID.nameUUIDFromBytes((stream + "\n" + group).getBytes(UTF_8));
    return (stem.isEmpty() ? "group" : stem.substring(0, Math.min(stem.length(), MAX_STEM_CHARS)))
        + "-"
        + HexFormat.of().toHexDigits(hash.getLeastSignificantBits(), HASH_CHARS);
  }

  String source() {
    return stream.isEmpty() ? "$all" : stream;
  }

  /** The name of KurrentDB's stream of that kind for the group: "parked" or "checkpoint". */
  public String systemStream(String kind) {
    return "$persistentsubscription-" + this + "-" + kind;
  }

  @Override
  public String toString() {
    return source() + "::" + group;
  }

  /** How KurrentDB refuses a group's settings. */
  StatusRuntimeException failed(String reason) {
    return KurrentErrors.withTrailers(
        Status.INTERNAL,
        "Subscription group %s on stream %s failed: '%s'".formatted(group, source(), reason),
        "persistent-subscription-failed",
        "stream-name",
        source(),
        "group-name",
        group,
        "reason",
        reason);
  }

  StatusRuntimeException doesNotExist() {
    return failure(Status.NOT_FOUND, "persistent-subscription-does-not-exist", "does not exist");
  }

  StatusRuntimeException exists() {
    return failure(Status.ALREADY_EXISTS, "persistent-subscription-exists", "exists");
  }

  StatusRuntimeException dropped(String why) {
    return failure(Status.CANCELLED, "persistent-subscription-dropped", "was dropped: " + why);
  }

  StatusRuntimeException full() {
    return withNames(
        Status.FAILED_PRECONDITION,
        "Maximum subscriptions reached for subscription group %s on stream %s."
            .formatted(group, source()),
        "maximum-subscribers-reached");
  }

  private StatusRuntimeException failure(Status status, String exception, String predicate) {
    return withNames(
        status,
        "Subscription group %s on stream %s %s.".formatted(group, source(), predicate),
        exception);
  }

  private StatusRuntimeException withNames(Status status, String text, String exception) {
    return KurrentErrors.withTrailers(
        status, text, exception, "stream-name", source(), "group-name", group);
  }
}
