package dev.tidemark.client.internal.subscription;

import dev.tidemark.client.Admin;
import dev.tidemark.client.Attachment;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.SqlHandler;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.internal.transport.Transport;
import dev.tidemark.v1.ConsumeRequest;
import dev.tidemark.v1.ConsumeResponse;
import dev.tidemark.v1.Delivery;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.PropagatorState;
import dev.tidemark.v1.Start;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Consumes into a {@link SqlStore}, a batch at a time.
 *
 * <p>It attaches at the server's checkpoint, and passes over what the database has. Only if the
 * database needs something earlier, or is of another log, does it attach again with a start. A
 * start replaces the checkpoint, so a standby that always gave one would undo a reset without
 * noticing.
 */
public final class SqlSubscriber extends ConsumingSubscriber {
  private static final long MAX_BACKOFF_MILLIS = 500;

  private static final int FIRST_BATCH_SIZE = 64;

  /** After this many heartbeats as a standby, a start is too old to use. */
  private static final int START_PATIENCE = 3;

  /**
   * What the server says during an attachment.
   *
   * @param leftOut the parked and skipped positions, which it adds to only between attachments
   */
  private record ServerState(long head, Set<Long> leftOut, List<String> ancestorLogIds) {}

  private final Admin admin;
  private final SqlStore store;
  private @Nullable Start start;
  private int standbyHeartbeats;
  private int outages;

  /** Under a handler timeout: how many events one transaction takes. */
  private int batchSize = FIRST_BATCH_SIZE;

  private String outageReported = "";

  public SqlSubscriber(
      Transport transport,
      Admin admin,
      SubscriberOptions options,
      Callable<Connection> database,
      SqlHandler handler) {
    super(transport, options);
    this.admin = admin;
    SqlHandler interruptible =
        (events, connection) ->
            HandlerThread.current().handle(null, () -> handler.handle(events, connection));
    store = new SqlStore(transport.api, transport.log, options.name(), database, interruptible);
  }

  /** Does not attach while the database is unreachable, so that a standby can take over. */
  @Override
  boolean prepare() throws InterruptedException {
    if (outages > 0 && !pause(Math.min(MAX_BACKOFF_MILLIS, 10L << Math.min(outages, 10)))) {
      return false;
    }
    try {
      store.open();
      return true;
    } catch (SQLException outage) {
      return leaveAfterOutage(outage);
    }
  }

  /** An outage has its own backoff, and attaching again with a start needs no delay. */
  @Override
  long delayAfterLeavingNanos() {
    return outages > 0 || start != null ? 0 : super.delayAfterLeavingNanos();
  }

  @Override
  SubscriptionStream<ConsumeRequest, ConsumeResponse> open(@Nullable Start stored) {
    standbyHeartbeats = 0;
    return consume(start);
  }

  @Override
  boolean standBy(String reason) {
    if (start != null && ++standbyHeartbeats > START_PATIENCE) {
      start = null;
      return false;
    }
    return super.standBy(reason);
  }

  /** The handler's transaction holds the lock that its successor needs. */
  @Override
  void stopHandlers() {
    store.abort();
  }

  @Override
  boolean attached(
      SubscriptionStream<ConsumeRequest, ConsumeResponse> from,
      Attachment attachment,
      ConsumeResponse.Attached granted) {
    long after = granted.getAfter();
    Start given = start;
    start = null;
    try {
      SqlStore.PositionRow found = store.open();
      Start stored = startAt(found.position(), found.logId());
      boolean sameLog = found.logId().equals(attachment.logId());
      if (!sameLog && found.position() > 0 && !stored.equals(given)) {
        start = stored; // Only the server knows whether its log was restored from that one.
        return false;
      }
      ServerState server = serverState(attachment);
      if (server == null) {
        return false;
      }
      if (found.equals(SqlStore.PositionRow.NONE)) {
        store.requireNoRowOf(server.ancestorLogIds());
      }
      if (sameLog && (found.epoch() >= attachment.epoch() || found.position() > server.head())) {
        throw lostHistory(found, attachment, server);
      }
      long needed = store.claim(found, attachment, server.leftOut());
      if (after > needed) {
        start = startAt(needed, attachment.logId());
        return false;
      }
      if (given == null && after == 0 && found.position() > 0) {
        warnOfReset(found.position());
      }
    } catch (SQLException outage) {
      return leaveAfterOutage(outage);
    }
    options.onAttached().accept(attachment);
    return true;
  }

  private static Start startAt(long after, String logId) {
    return Start.newBuilder().setAfter(after).setLogId(logId).build();
  }

  /** Null if the attachment is over by then, since a reset may have emptied the poison list. */
  private @Nullable ServerState serverState(Attachment attachment) {
    try {
      Set<Long> leftOut =
          admin.listPoison(options.name()).stream()
              .map(PoisonEvent::getPosition)
              .collect(Collectors.toSet());
      List<String> ancestors = admin.findLeader().getAncestorLogIdsList();
      return admin.listPropagators().stream()
          .filter(one -> one.getName().equals(options.name()))
          .filter(one -> one.getEpoch() == attachment.epoch())
          .filter(one -> one.getState() != PropagatorState.OFFLINE)
          .findAny()
          .map(one -> new ServerState(one.getPosition() + one.getLag(), leftOut, ancestors))
          .orElse(null);
    } catch (TidemarkException unanswered) {
      if (!isStopped()) {
        options.onError().accept(unanswered);
      }
      return null;
    }
  }

  /**
   * The database is ahead of the server. That happens when a node starts on an old copy of its
   * directory, which has the same log id.
   */
  private RejectedException lostHistory(
      SqlStore.PositionRow found, Attachment attachment, ServerState server) {
    String message =
        """
        the database has seen position %d and epoch %d of "%s", but the server is at position %d \
        and has just granted epoch %d: it has lost history. Rebuild the read model."""
            .formatted(
                found.position(), found.epoch(), options.name(), server.head(), attachment.epoch());
    return transport.api.rejected(
        Error.newBuilder()
            .setReason(Error.Reason.WRONG_LOG)
            .setPosition(found.position())
            .setHead(server.head())
            .setMessage(message)
            .build());
  }

  private void warnOfReset(long position) {
    options
        .onError()
        .accept(
            new SQLWarning(
                """
            "%s" starts from the beginning, as after a reset, but the database has applied events \
            through position %d and does not apply them again. To rebuild it, delete the row \
            "%s" from tidemark_positions and then empty your tables, in one transaction"""
                    .formatted(options.name(), position, store.name)));
  }

  /** Deliveries that arrived during the last commit share the next one. */
  @Override
  boolean deliver(SubscriptionStream<ConsumeRequest, ConsumeResponse> from, Delivery first) {
    var events = new ArrayList<>(first.getEventsList());
    long through = first.getThrough();
    boolean atHead = first.getCaughtUp();
    for (ConsumeResponse next; (next = from.takeIf(ConsumeResponse::hasDelivery)) != null; ) {
      events.addAll(next.getDelivery().getEventsList());
      through = next.getDelivery().getThrough();
      atHead |= next.getDelivery().getCaughtUp();
    }
    events.removeIf(store::has);
    try {
      if (events.isEmpty()) {
        store.idle(through);
      } else if (!applyInTime(from, events)) {
        return false;
      }
    } catch (SQLException outage) {
      return leaveAfterOutage(outage);
    }
    outages = 0;
    outageReported = "";
    finished(from, through);
    if (atHead) {
      caughtUp();
    }
    return true;
  }

  @Override
  boolean replay(SubscriptionStream<ConsumeRequest, ConsumeResponse> from, Event event) {
    try {
      return store.has(event) || apply(from, List.of(event));
    } catch (SQLException outage) {
      return leaveAfterOutage(outage);
    }
  }

  /**
   * Returns whether all are applied. A handler timeout covers a whole transaction, so under one the
   * batches are sized to take well under it.
   */
  private boolean applyInTime(
      SubscriptionStream<ConsumeRequest, ConsumeResponse> from, List<Event> events)
      throws SQLException {
    long timeoutNanos = handlerTimeoutNanos();
    if (timeoutNanos == 0) {
      return apply(from, events);
    }
    for (int done = 0; done < events.size(); ) {
      List<Event> batch = events.subList(done, Math.min(events.size(), done + batchSize));
      long startNanos = System.nanoTime();
      try {
        if (!apply(from, batch)) {
          return false;
        }
      } finally {
        long tookNanos = System.nanoTime() - startNanos;
        if (tookNanos > timeoutNanos / 2) {
          batchSize = Math.max(1, batch.size() / 4);
        } else if (tookNanos < timeoutNanos / 8 && batch.size() == batchSize) {
          batchSize *= 2;
        }
      }
      done += batch.size();
      finished(from, batch.get(batch.size() - 1).getPosition());
    }
    return true;
  }

  /**
   * Returns whether all are applied. Halving a batch that fails finds the event to blame even if
   * the failure shows only at the commit, as that of a deferred constraint does.
   */
  private boolean apply(
      SubscriptionStream<ConsumeRequest, ConsumeResponse> from, List<Event> events)
      throws SQLException {
    if (isOver(from)) {
      return false;
    }
    Throwable failure = store.apply(events);
    if (failure == null) {
      return true;
    }
    if (events.size() == 1) {
      Event event = events.get(0);
      String cause = SqlErrors.describe(failure);
      String message =
          "event %d (%s in %s) failed: %s"
              .formatted(event.getPosition(), event.getType(), event.getStream(), cause);
      failed(from, event, cause, new SQLException(message, failure));
      return false;
    }
    int half = events.size() / 2;
    if (!apply(from, events.subList(0, half))) {
      return false;
    }
    finished(from, events.get(half - 1).getPosition());
    return apply(from, events.subList(half, events.size()));
  }

  /**
   * Returns false, to leave with no event blamed. The next attachment reads the stored position,
   * which also settles a commit whose outcome is unknown.
   */
  private boolean leaveAfterOutage(SQLException outage) {
    store.close();
    outages++;
    String message = "cannot use the database: " + SqlErrors.describe(outage) + "; trying again";
    if (!isStopped() && !message.equals(outageReported)) {
      outageReported = message;
      options.onError().accept(transport.api.unavailable(message));
    }
    return false;
  }

  @Override
  void release() {
    store.close();
  }
}
