package dev.tidemark.cli.transfer;

import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.kurrent.source.SourceLog;
import dev.tidemark.kurrent.source.SourceMark;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the places in a copy that stand for places in its source. */
record CopiedPositions(SourceLog source, TidemarkClient target) {
  /** The position through which a reader that has come to the mark has handled the copy. */
  long through(SourceMark mark) {
    return source.translate(mark, this::positionOf);
  }

  /**
   * The first revision of the mark's stream, or position of the log, that such a reader has yet to
   * handle.
   */
  long next(SourceMark mark) {
    if (mark.stream().isEmpty()) {
      long through = through(mark);
      return through == 0 ? 0 : through + 1;
    } else if (!mark.isInDerivedStream()) {
      return mark.included() ? mark.number() + 1 : mark.number();
    }
    List<Event> handled =
        target.read(Read.stream(mark.stream()).through(through(mark)).backwards().withLimit(1));
    return handled.isEmpty() ? 0 : handled.get(0).getRevision() + 1;
  }

  private @Nullable Long positionOf(SourceLog.EventKey event) {
    // A tombstone has no revision of its own here, and its copy ends in the metadata stream.
    Read read =
        event.revision() == Long.MAX_VALUE
            ? Read.all()
                .withFilter(Filter.newBuilder().addStreams("$$" + event.stream()).build())
                .backwards()
            : Read.stream(event.stream()).from(event.revision());
    try {
      List<Event> found = target.read(read.withLimit(1));
      return !found.isEmpty() && found.get(0).getId().equals(event.id())
          ? found.get(0).getPosition()
          : null;
    } catch (RejectedException refused) {
      if (refused.reason() != Error.Reason.STREAM_DELETED) {
        throw refused;
      }
      return null;
    }
  }
}
