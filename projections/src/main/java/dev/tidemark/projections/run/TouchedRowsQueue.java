package dev.tidemark.projections.run;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.query.ProjectionBehindException;
import dev.tidemark.projections.query.QueryModel;
import dev.tidemark.projections.store.PendingChanges;
import dev.tidemark.projections.store.RowPage;
import dev.tidemark.projections.store.StateCache;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/**
 * Requests for {@link TouchedRows}, which the runner answers between its batches. Nothing records
 * which keys an event went to, so its script works them out again. That gives the same keys on any
 * node and at any time, and costs nothing for an append that does not ask.
 */
final class TouchedRowsQueue {
  private static final int MAX_PER_STEP = 256;

  private record Asked(TouchedRows.Request request, CompletableFuture<TouchedRows> answer) {}

  private final Queue<Asked> asked = new ConcurrentLinkedQueue<>();
  private final EventLog log;
  private final QueryModel model;

  TouchedRowsQueue(EventLog log, QueryModel model) {
    this.log = log;
    this.model = model;
  }

  /** Any thread. The model must have passed the events. */
  CompletableFuture<TouchedRows> add(TouchedRows.Request request) {
    var answer = new CompletableFuture<TouchedRows>();
    asked.add(new Asked(request, answer));
    // While the runner is stuck, requests that have timed out must not pile up.
    var unused =
        answer.exceptionally(
            late -> {
              asked.remove(new Asked(request, answer));
              return new TouchedRows(List.of(), true);
            });
    return answer;
  }

  /** Any thread. */
  void failAll(Supplier<RuntimeException> cause) {
    for (Asked next; (next = asked.poll()) != null; ) {
      next.answer().completeExceptionally(cause.get());
    }
  }

  /** On the runner's thread. Returns whether requests are left. */
  boolean answerSome(ReloadingScript script, ProjectionSettings settings) {
    Asked next;
    for (int i = 0; i < MAX_PER_STEP && (next = asked.poll()) != null; i++) {
      try {
        next.answer().complete(read(next.request(), script, settings));
      } catch (ProjectionBehindException
          | ScriptFailure
          | UnreadableRecordException
          | RemovedException e) {
        next.answer().completeExceptionally(e);
      }
    }
    return !asked.isEmpty();
  }

  private TouchedRows read(
      TouchedRows.Request request, ReloadingScript script, ProjectionSettings settings)
      throws ScriptFailure {
    Horizon horizon = settings.projection().getHorizon();
    View view = View.folding(horizon.getAsOf(), horizon.getTimeMicros());
    var stored = new PendingChanges(model.base(new StateCache()));
    var rows = new LinkedHashMap<String, TouchedRows.Row>();
    long bytes = 0;
    boolean cut = false;
    for (long position = request.first(); position <= request.last(); position++) {
      // The appends that wait for this projection must not wait for the archive.
      Event event = log.eventAtOnce(position, view);
      cut |= event == null;
      for (String key :
          event == null ? List.<String>of() : script.rowKeysOf(event, settings, stored)) {
        if (!rows.containsKey(key)) {
          TouchedRows.Row row = rowOf(key);
          bytes += row.sizeBytes();
          if (rows.size() == request.maxRows() || bytes > request.maxBytes()) {
            return new TouchedRows(List.copyOf(rows.values()), true);
          }
          rows.put(key, row);
        }
      }
    }
    return new TouchedRows(List.copyOf(rows.values()), cut);
  }

  private TouchedRows.Row rowOf(String key) {
    List<RowPage.Row> found = model.get(key, false).rows();
    return new TouchedRows.Row(key, found.isEmpty() ? null : found.get(0).state());
  }
}
