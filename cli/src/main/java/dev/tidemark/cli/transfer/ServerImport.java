package dev.tidemark.cli.transfer;

import dev.tidemark.cli.terminal.ProgressBar;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.kurrent.source.ConnectionString;
import dev.tidemark.kurrent.source.SourceEvent;
import dev.tidemark.kurrent.source.SourceGroup;
import dev.tidemark.kurrent.source.SourceLog;
import dev.tidemark.kurrent.source.SourceProjection;
import dev.tidemark.kurrent.source.SourceReader;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.ImportRequest;
import dev.tidemark.v1.ImportResponse.Outcome;
import dev.tidemark.v1.StreamInfo;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Copies a running KurrentDB's streams, from where the last copy stopped. */
final class ServerImport {
  private static final Duration IDLE_FLUSH_DELAY = Duration.ofMillis(50);
  private static final long SAVE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final Set<Status.Code> TRANSIENT_CODES =
      Set.of(
          Status.Code.UNAVAILABLE,
          Status.Code.DEADLINE_EXCEEDED,
          Status.Code.CANCELLED,
          Status.Code.ABORTED,
          Status.Code.INTERNAL,
          Status.Code.UNKNOWN);

  /** How often to look for a moment in which the source writes nothing. */
  private static final int QUIET_ATTEMPTS = 5;

  final Importer importer;
  final DefinitionImport definitions;
  private final ConnectionString source;
  private final TidemarkClient target;
  private final ImportBookmark bookmark;
  private final Terminal terminal;
  private final ProgressBar bar;

  /** The streams whose metadata has been replaced since the bookmark. */
  private final Set<String> metadataChanged = new HashSet<>();

  private SourceEvent.@Nullable Position unsaved;
  private long savedNanos = System.nanoTime();
  private long losses;

  ServerImport(
      ConnectionString source,
      TidemarkClient target,
      ImportBookmark bookmark,
      Terminal terminal,
      ProgressBar bar) {
    this.source = source;
    this.target = target;
    this.bookmark = bookmark;
    this.terminal = terminal;
    this.bar = bar;
    importer = new Importer(target, this::check);
    definitions = new DefinitionImport(source, target, bookmark, terminal);
    losses = bookmark.losses();
  }

  static boolean isTransient(StatusRuntimeException failure) {
    return TRANSIENT_CODES.contains(failure.getStatus().getCode());
  }

  static String describe(StatusRuntimeException failure) {
    Throwable cause = failure.getCause();
    return failure.getMessage() + (cause == null ? "" : " (" + cause.getMessage() + ")");
  }

  /** Ends only with a failure. Once the source has been reached, its outages are waited out. */
  void follow() throws InterruptedException {
    copy(false);
    terminal.endProgress();
    terminal.printNote("caught up with " + source + ": " + importer.text() + ". Following it");
    while (true) {
      try {
        copy(true);
      } catch (StatusRuntimeException failure) {
        if (!isTransient(failure)) {
          throw failure;
        }
        terminal.printNote("lost " + source + ", and trying again: " + describe(failure));
        TimeUnit.SECONDS.sleep(1);
      }
    }
  }

  /**
   * Copies to the end, and then brings the projections and groups. A projection's position agrees
   * with the copy of what it has emitted only if no event has come while that position was read.
   */
  void complete() throws InterruptedException {
    copy(false);
    try (var log = new SourceLog(source)) {
      var problems = new ArrayList<String>();
      List<SourceGroup> groups = SourceGroup.readAll(log, problems::add);
      var positions = new CopiedPositions(log, target);
      for (int attempt = 1; ; attempt++) {
        var unusable = new ArrayList<String>();
        List<SourceProjection> projections = SourceProjection.readAll(log, unusable::add);
        long before = importer.events();
        copy(false);
        terminal.endProgress();
        if (projections.isEmpty()
            || (importer.events() == before
                && projections.stream().noneMatch(SourceProjection::writing))) {
          problems.addAll(unusable);
          projections.forEach(projection -> definitions.bring(projection, positions));
          break;
        } else if (attempt == QUIET_ATTEMPTS) {
          problems.add("the projections are left out, since the source is still being written to");
          break;
        }
      }
      groups.forEach(group -> definitions.bring(group, positions));
      problems.forEach(definitions::report);
    }
  }

  private void copy(boolean follow) throws InterruptedException {
    try (var reader = new SourceReader(source, bookmark.position(), follow)) {
      while (!reader.isDone()) {
        SourceEvent event = reader.poll(IDLE_FLUSH_DELAY);
        if (event == null) {
          importer.flush();
        } else {
          add(event);
        }
        if (System.nanoTime() - savedNanos > SAVE_NANOS) {
          save(reader);
        }
        bar.show(0, 0, importer.events());
      }
      save(reader);
    } catch (StatusRuntimeException failure) {
      importer.flush();
      if (metadataChanged.isEmpty()) {
        saveBookmark();
      }
      throw failure;
    }
  }

  private void add(SourceEvent event) {
    if (!event.warning().isEmpty()) {
      terminal.printNote(event.warning());
      unsaved = event.position();
    }
    if (!event.loss().isEmpty()) {
      reportLoss(event.loss());
      unsaved = event.position();
    }
    for (ImportRequest.Entry entry : event.entries()) {
      // Bookmarks are not copied. Two servers that follow each other would copy them for ever.
      if (!entry.getStream().startsWith("$$" + ImportBookmark.STREAM_PREFIX)) {
        definitions.withdrawProjections();
        importer.add(entry, event.position().commit());
        unsaved = event.position();
        if (entry.getStream().startsWith("$$") && entry.getRevision() > 0) {
          metadataChanged.add(entry.getStream().substring(2));
        }
      }
    }
  }

  private void save(SourceReader reader) {
    importer.flush();
    for (String stream : List.copyOf(metadataChanged)) {
      reader.firstRevision(stream).ifPresent(first -> checkShown(stream, first));
      metadataChanged.remove(stream);
    }
    saveBookmark();
  }

  /**
   * Reports the events that the source shows and the target does not. Loosening a limit brings
   * removed events back in KurrentDB, but not in Tidemark.
   */
  private void checkShown(String stream, long firstAtSource) {
    StreamInfo here = target.retention().describe(stream);
    if (here.getState() == StreamInfo.State.TOMBSTONED) {
      return;
    }
    List<Event> shown = target.read(Read.stream(stream).withLimit(1));
    long end = here.hasLastRevision() ? here.getLastRevision() + 1 : 0;
    long first = shown.isEmpty() ? end : shown.get(0).getRevision();
    if (firstAtSource < first) {
      reportLoss(
          "%s@%d to @%d are left out: an earlier limit of the stream has removed them here"
              .formatted(stream, firstAtSource, first - 1));
    }
  }

  private void saveBookmark() {
    if (unsaved != null) {
      bookmark.save(unsaved, losses);
      unsaved = null;
    }
    savedNanos = System.nanoTime();
  }

  private void check(ImportRequest.Entry entry, Outcome outcome, long revision) {
    if (outcome != Outcome.REFUSED && (!entry.hasRevision() || entry.getRevision() == revision)) {
      return;
    }
    String event =
        "%s%s (id %s)"
            .formatted(
                entry.getStream(),
                entry.hasRevision() ? "@" + entry.getRevision() : "",
                entry.getEvent().getId());
    reportLoss(
        switch (outcome) {
          case REFUSED ->
              event
                  + " is left out: the stream is deleted for good here, or has events of its own that this could remove";
          case PRESENT -> event + " is not at that revision: its id is at " + revision + " already";
          default -> event + " became revision " + revision + ": the stream has other events here";
        });
  }

  private void reportLoss(String what) {
    losses++;
    terminal.printError(what);
  }

  /** How many events could not be kept as they were, in this run and those that it resumes. */
  long losses() {
    return losses;
  }
}
