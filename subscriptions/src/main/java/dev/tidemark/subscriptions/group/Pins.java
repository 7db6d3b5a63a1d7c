package dev.tidemark.subscriptions.group;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Correlation;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.read.LinkTarget;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.policy.proto.Group;
import java.util.Objects;

/** Says by what a pinned group keeps events together: a stream, or a correlation id. */
record Pins(Group definition, EventLog log) {
  /** It may read the log. */
  String of(Event event) {
    LinkTarget link = LinkTarget.of(event);
    String stream = link == null ? event.stream() : link.stream();
    if (!isByCorrelation()) {
      return stream;
    }
    Event target =
        link == null || !definition.getResolveLinks()
            ? null
            : log.eventAt(log.positionOf(link.stream(), link.revision(), log.head()));
    byte[] metadata = Objects.requireNonNullElse(target, event).body().metadata();
    return Objects.requireNonNullElse(Correlation.idIn(metadata, Correlation.ID), stream);
  }

  /** The most characters that the event's pin can have, unless it is the event's own stream. */
  int maxChars(Event event) {
    if (event.body().type().equals(StreamSource.LINK)) {
      return isByCorrelation() ? 257 : Math.min(event.body().data().length, 257);
    }
    return isByCorrelation() ? Math.min(event.body().metadata().length, Limits.MAX_NAME_BYTES) : 0;
  }

  private boolean isByCorrelation() {
    return definition.getStrategy() == Group.Strategy.PINNED_BY_CORRELATION;
  }
}
