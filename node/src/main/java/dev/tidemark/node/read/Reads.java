package dev.tidemark.node.read;

import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.StreamState;
import dev.tidemark.log.event.Utf8;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.read.PositionRange;
import dev.tidemark.log.read.Scan;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.log.retention.View;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.Grants;
import dev.tidemark.v1.Freshness;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.ReadResponse;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;

/** Reads from this node's own log, once that is as fresh as the caller needs. */
public final class Reads {
  private static final int PAGE_EVENTS = 4096;
  private static final int PAGE_BYTES = 256 << 10;

  /** The most events that {@link #firstPage} reads on its caller's thread. */
  private static final int IN_PLACE_EVENTS = 128;

  /**
   * A read's first message, which can be sent but not inspected, and whether it is also the last.
   */
  public record FirstPage(ReadResponse page, boolean whole) {}

  private final ConsensusStatus consensus;
  private final Ledger ledger;
  private final ReadBarrier barrier;
  private final ReadPool readPool;
  private final EventLog log;

  public Reads(
      EventLog log,
      ConsensusStatus consensus,
      Ledger ledger,
      ReadBarrier barrier,
      ReadPool readPool) {
    this.consensus = consensus;
    this.ledger = ledger;
    this.barrier = barrier;
    this.readPool = readPool;
    this.log = log;
  }

  /** A read in progress. It holds no resources, so it can be dropped at any point. */
  public final class Reading {
    private final Scan scan;
    private final EventPresenter presenter;
    private final ReadResponse blank;
    private long left;
    private List<Event> unsent = List.of();
    private boolean scanned;
    private boolean done;

    private Reading(Scan scan, EventPresenter presenter, ReadRequest request, long lastRevision) {
      this.scan = scan;
      this.presenter = presenter;
      left = request.getLimit() == 0 ? Long.MAX_VALUE : request.getLimit();
      var start = ReadResponse.newBuilder().setHead(scan.head()).setLogId(ledger.logId());
      start.setBounded(
          request.hasThrough()
              || request.hasSince()
              || request.hasUntil()
              || request.hasBasis()
              || !request.getCorrelationId().isEmpty());
      blank = (lastRevision < 0 ? start : start.setLastRevision(lastRevision)).build();
    }

    /**
     * Reads the next message, which may hold no events. Its events may be encoded already, so the
     * message can be sent but not inspected. Make one call at a time, until {@link #isDone}.
     *
     * @param roomBytes gives the largest size of the page, and is asked just before reading. If it
     *     gives 0, nothing is read and there is no message
     */
    public CompletableFuture<Optional<ReadResponse>> next(IntSupplier roomBytes) {
      return readPool.submit(
          () -> {
            int bytes = Math.min(PAGE_BYTES, roomBytes.getAsInt());
            return bytes == 0 ? Optional.empty() : Optional.of(read(bytes));
          });
    }

    private ReadResponse read(int pageBytes) {
      if (unsent.isEmpty()) {
        Page page = scan.next((int) Math.min(left, PAGE_EVENTS), pageBytes);
        unsent = page.events();
        left -= unsent.size();
        scanned = page.atEnd() || left == 0;
      }
      ReadResponse.Builder response = blank.toBuilder();
      if (presenter.isPlain()) {
        response.setUnknownFields(EncodedEvents.asField(ReadResponse.EVENTS_FIELD_NUMBER, unsent));
        unsent = List.of();
      } else {
        presenter.presentSome(unsent).forEach(response::addEvents);
        unsent = unsent.subList(response.getEventsCount(), unsent.size());
      }
      done = scanned && unsent.isEmpty();
      return response.build();
    }

    private FirstPage first(IntSupplier roomBytes) {
      ReadResponse page = read(Math.min(PAGE_BYTES, roomBytes.getAsInt()));
      return new FirstPage(page, done);
    }

    public boolean isDone() {
      return done;
    }
  }

  /** Whether {@link #firstPage} takes it: it is of one stored stream, and resolves no links. */
  public static boolean isPlain(ReadRequest request) {
    return !request.getStream().isEmpty()
        && !StreamSource.isDerived(request.getStream())
        && !request.getResolveLinks();
  }

  /**
   * Reads the first page of a stream, of at most {@code roomBytes} or one event.
   *
   * @param inPlace allows reading a few recent events on this thread, if the log is fresh already
   */
  public CompletableFuture<FirstPage> firstPage(
      ReadRequest request,
      Grants grants,
      long deadlineNanos,
      IntSupplier roomBytes,
      boolean inPlace) {
    CompletableFuture<Reading> opening = open(request, grants, deadlineNanos);
    boolean stillHere = inPlace && opening.isDone();
    return opening.thenCompose(
        reading ->
            stillHere && isFewAndRecent(request, reading.blank)
                ? readPool.runInPlace(() -> reading.first(roomBytes))
                : readPool.submit(() -> reading.first(roomBytes)));
  }

  private boolean isFewAndRecent(ReadRequest request, ReadResponse start) {
    Revisions wanted =
        Revisions.of(request, start.hasLastRevision() ? start.getLastRevision() : -1);
    return wanted.count() == 0
        || (wanted.count() <= IN_PLACE_EVENTS
            && log.isRecentFrom(request.getStream(), wanted.first()));
  }

  /** The revisions that a read of a stream may have to look at. */
  private record Revisions(long first, long count) {
    static Revisions of(ReadRequest request, long lastRevision) {
      // With a filter or a range, a limit does not bound how many events are looked at.
      boolean skips =
          request.hasFilter()
              || !request.getCorrelationId().isEmpty()
              || request.hasThrough()
              || request.hasSince()
              || request.hasUntil();
      long most = request.getLimit() == 0 || skips ? Long.MAX_VALUE : request.getLimit();
      if (!request.getBackwards()) {
        return new Revisions(
            request.getFrom(), Math.max(0, Math.min(most, lastRevision - request.getFrom() + 1)));
      }
      long last = request.hasFrom() ? Math.min(request.getFrom(), lastRevision) : lastRevision;
      long count = Math.min(most, last + 1);
      return new Revisions(last - count + 1, count);
    }
  }

  public CompletableFuture<Reading> open(ReadRequest request, Grants grants, long deadlineNanos) {
    Filter filter = ApiMessages.filter(request.getFilter());
    ApiMessages.notNegative("limit", request.getLimit());
    long from =
        request.hasFrom()
            ? ApiMessages.notNegative("from", request.getFrom())
            : request.getBackwards() ? Long.MAX_VALUE : 0;
    String stream = request.getStream();
    if (StreamSource.isDerived(stream) && !filter.equals(Filter.ALL)) {
      throw Errors.invalid("filter", "a derived stream cannot be filtered");
    } else if (StreamSource.isByCorrelation(stream) && !request.getCorrelationId().isEmpty()) {
      throw Errors.invalid("correlation_id", "a $bc- stream names its correlation id already");
    }
    Filter narrowed =
        grants.narrow(stream, stream.isEmpty() ? filter : StreamSource.filterOf(stream));
    Filter selected =
        correlated(
            stream.isEmpty() || StreamSource.isDerived(stream) ? narrowed : filter,
            request.getCorrelationId());
    var presenter = new EventPresenter(log, stream, request.getResolveLinks(), grants);
    var bounds = ReadBounds.of(request);
    return fresh(request.getFreshness(), deadlineNanos)
        .thenCompose(
            head ->
                bounds.needsIndex() || StreamSource.isDerived(stream)
                    ? readPool.submit(() -> begin(bounds, from, selected, presenter, head))
                    : CompletableFuture.completedFuture(
                        begin(bounds, from, selected, presenter, head)));
  }

  private static Filter correlated(Filter filter, String id) {
    Limits.checkAtMost("correlation id bytes", Utf8.length(id), Limits.MAX_NAME_BYTES, null);
    return id.isEmpty() ? filter : filter.correlatedBy(id);
  }

  private Reading begin(
      ReadBounds bounds, long from, Filter filter, EventPresenter presenter, long head) {
    ReadRequest request = bounds.request();
    String stream = request.getStream();
    boolean backwards = request.getBackwards();
    View reading =
        log.clock().reading(head, request.hasResumedHead() ? request.getResumedHead() : head);
    View view = request.getKeyDeletions() ? reading.forCopying() : reading;
    bounds.requireIntact(log, ledger.lineage(), filter, head);
    PositionRange range = bounds.rangeAt(log, head);
    if (StreamSource.isDerived(stream)) {
      StreamSource source = log.source(stream);
      long start =
          backwards
              ? source.positionThrough(from, head)
              : source.positionThrough(from - 1, head) + 1;
      return new Reading(
          log.readAll(start, backwards, filter, view, range),
          presenter,
          request,
          source.revisionAt(head));
    } else if (!stream.isEmpty()) {
      StreamState state = requireAlive(stream, head);
      return new Reading(
          log.readStream(stream, from, backwards, filter, view, range),
          presenter,
          request,
          state.kind() == StreamState.Kind.PRESENT ? state.lastRevision() : -1);
    }
    // A reader that has every event continues from head + 1, so that is allowed.
    if (request.hasFrom() && from - 1 > head && !request.getFreshness().getAllowStale()) {
      throw Errors.pastHead(from, head);
    }
    return new Reading(log.readAll(from, backwards, filter, view, range), presenter, request, -1);
  }

  /** Throws if the stream is tombstoned. */
  StreamState requireAlive(String stream, long head) {
    StreamState state = log.stateOf(stream, head);
    if (state.kind() == StreamState.Kind.TOMBSTONED) {
      throw Errors.of(new AppendResult.Deleted(stream, true));
    }
    return state;
  }

  /** Completes with this node's head, once that is as recent as the caller asks. */
  public CompletableFuture<Long> fresh(Freshness freshness, long deadlineNanos) {
    long needed = ApiMessages.notNegative("min_position", freshness.getMinPosition());
    boolean reached =
        freshness.hasMinPosition() && log.head() >= needed && !consensus.hasDiverged();
    if (freshness.getAllowStale() || reached) {
      return CompletableFuture.completedFuture(log.head());
    }
    return barrier
        .catchUpToRead(deadlineNanos)
        .thenApply(
            applied -> {
              long head = log.head();
              if (needed > head) {
                throw Errors.pastHead(needed, head);
              }
              return head;
            });
  }
}
