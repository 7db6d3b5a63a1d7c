package dev.tidemark.node.api;

import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.policy.catalog.UserRules;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.User;
import dev.tidemark.subscriptions.named.SubscriptionFilter;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.StreamWrite;
import java.util.List;
import java.util.stream.Stream;

/** What one caller may do. Each {@code require} method throws FORBIDDEN. */
public record Grants(User user, String log) {
  /** The grants of the admin, and of every caller if authentication is off. */
  public static final Grants ALL =
      new Grants(User.newBuilder().setName(UserRules.ADMIN).setAdmin(true).build());

  /** In the log "default". */
  public Grants(User user) {
    this(user, LogRules.DEFAULT);
  }

  /**
   * What the same user may do in a log. The cluster's admins and monitors are that in every log.
   */
  public Grants in(String name) {
    if (LogRules.isDefault(name)) {
      return this;
    }
    User roles = user.getLogsOrDefault(name, User.getDefaultInstance());
    return new Grants(
        roles.toBuilder()
            .setName(user.getName())
            .setAdmin(user.getAdmin() || roles.getAdmin())
            .setMonitor(user.getMonitor() || roles.getMonitor())
            .build(),
        name);
  }

  public boolean hasAnyRole() {
    return user.getAdmin()
        || user.getMonitor()
        || user.getReadCount() + user.getWriteCount() + user.getConsumeCount() > 0;
  }

  /** It fails in the same way whether or not the log exists. */
  public void requireAnyRole() {
    require(hasAnyRole(), "do anything", "");
  }

  public boolean readsAll() {
    return user.getAdmin() || user.getReadList().contains("");
  }

  public boolean mayRead(String stream) {
    return user.getAdmin() || covers(user.getReadList(), SystemEvents.subjectOf(stream));
  }

  /** Narrows a prefix to those under which the caller may find streams to read. */
  public List<String> readableUnder(String prefix) {
    return readsAll()
        ? List.of(prefix)
        : user.getReadList().stream()
            .flatMap(granted -> SystemEvents.prefixesAbout(granted).stream())
            .filter(granted -> granted.startsWith(prefix) || prefix.startsWith(granted))
            .map(granted -> granted.startsWith(prefix) ? granted : prefix)
            .toList();
  }

  private boolean mayWrite(String stream) {
    return user.getAdmin() || covers(user.getWriteList(), SystemEvents.subjectOf(stream));
  }

  private static boolean covers(List<String> prefixes, String name) {
    return prefixes.stream().anyMatch(name::startsWith);
  }

  /** Whether it may read every stream that the filter could select. */
  private boolean mayRead(Filter filter) {
    return readsAll()
        || (!filter.selectsEveryStream()
            && Stream.concat(filter.streams().stream(), filter.streamPrefixes().stream())
                .allMatch(this::mayRead));
  }

  /**
   * Returns the filter to read with. For a read of the whole log or of a derived stream, it is
   * narrowed to the streams that the caller may read. For any other stream, the caller must be
   * allowed to read it.
   */
  public Filter narrow(String stream, Filter filter) {
    if (stream.isEmpty() || StreamSource.isDerived(stream)) {
      require(readsAll() || user.getReadCount() > 0, "read any stream", "");
      return readsAll() ? filter : filter.within(user.getReadList());
    }
    require(mayRead(stream), "read stream", stream);
    return filter;
  }

  /** A writer needs a stream's revision, even if it may not read its events. */
  public void requireDescribe(String stream) {
    require(mayRead(stream) || mayWrite(stream), "read or write stream", stream);
  }

  public void requireWrite(String stream) {
    require(mayWrite(stream), "write stream", stream);
  }

  /** The refusal does not name the stream, which the caller has not given. */
  public void requireCancel(String schedule, String stream) {
    require(mayWrite(stream), "cancel schedule", schedule);
  }

  /**
   * The writer of a link must be allowed to read its target. Otherwise it could get the target by
   * reading its own link.
   */
  public void requireAppend(AppendRequest append) {
    for (int w = 0; !user.getAdmin() && w < append.getWritesCount(); w++) {
      StreamWrite write = append.getWrites(w);
      if (write.getEventsCount() == 0 && !ScheduleMessages.isChange(write)) {
        requireDescribe(write.getStream());
      } else {
        requireWrite(ScheduleMessages.streamOf(write));
      }
      for (NewEvent event :
          write.hasPutSchedule()
              ? List.of(write.getPutSchedule().getEvent())
              : write.getEventsList()) {
        if (event.getType().equals(StreamSource.LINK)) {
          String data = event.getData().toStringUtf8();
          String target = data.substring(data.indexOf('@') + 1);
          require(mayRead(target), "link to stream", target);
        }
      }
    }
  }

  public void requireAnyStream() {
    require(
        user.getAdmin() || user.getReadCount() + user.getWriteCount() > 0,
        "read or write any stream",
        "");
  }

  public boolean mayConsume(Propagator entry) {
    return user.getAdmin()
        || (user.getConsumeList().contains(entry.getName())
            && SubscriptionFilter.byLastPosition(entry.getSubscription()).values().stream()
                .allMatch(this::mayRead));
  }

  /**
   * Pass the default instance if there is no such entry. Only a user who may consume that name then
   * learns that it does not exist.
   */
  public void requireConsume(String name, Propagator entry) {
    require(user.getAdmin() || user.getConsumeList().contains(name), "consume", name);
    require(
        !entry.hasSubscription() || mayConsume(entry),
        "read every stream that is selected by",
        name);
  }

  /**
   * The user must be allowed to read every stream that the projection selects, and every stream
   * that its new version selects, since the rows are made from them.
   */
  public void requireQuery(String name, Propagator entry) {
    require(
        mayRead(CatalogMessages.selectionOf(entry))
            && (!entry.hasNext() || mayRead(CatalogMessages.selectionOf(entry.getNext()))),
        "read every stream that is selected by projection",
        name);
  }

  public void requireMonitor(String what) {
    require(user.getAdmin() || user.getMonitor(), "use, without the monitor role,", what);
  }

  public void requireAdmin(String what) {
    require(user.getAdmin(), "use, without the admin role,", what);
  }

  /**
   * The refusal is provisional: an earlier attempt may have succeeded while the user had the role.
   */
  private void require(boolean granted, String action, String name) {
    if (!granted) {
      String message =
          "user \"%s\" may not %s%s%s"
              .formatted(
                  user.getName(),
                  action,
                  name.isEmpty() ? "" : " \"" + name + '"',
                  LogRules.isDefault(log) ? "" : " in log \"" + log + '"');
      throw new ApiException(
          Errors.error(Reason.FORBIDDEN, message).setName(Errors.cut(name)).setProvisional(true));
    }
  }
}
