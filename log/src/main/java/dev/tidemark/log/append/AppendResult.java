package dev.tidemark.log.append;

import dev.tidemark.log.event.Expectation;
import java.util.Arrays;
import java.util.Objects;
import java.util.UUID;

/** What the log decided about an append. */
public sealed interface AppendResult {
  /**
   * The append's events have the positions {@code first} to {@code last}.
   *
   * @param revisions the last revision of each write, or -1 for a write that has no events
   * @param replayed whether an earlier, identical append wrote the events
   */
  @SuppressWarnings("ArrayRecordComponent") // Avoids boxing; equals compares contents.
  record Written(long first, long last, long[] revisions, boolean replayed)
      implements AppendResult {
    @Override
    public boolean equals(Object other) {
      return other instanceof Written that
          && first == that.first
          && last == that.last
          && Arrays.equals(revisions, that.revisions)
          && replayed == that.replayed;
    }

    @Override
    public int hashCode() {
      return Objects.hash(first, last);
    }

    @Override
    public String toString() {
      return "Written[%d to %d, revisions=%s, replayed=%b]"
          .formatted(first, last, Arrays.toString(revisions), replayed);
    }
  }

  /** An expectation failed. The actual revision is -1 if the stream does not exist. */
  record Conflict(String stream, Expectation expected, long actualRevision)
      implements AppendResult {}

  /** The stream is tombstoned, or is deleted and was expected to exist. */
  record Deleted(String stream, boolean tombstoned) implements AppendResult {}

  /** The append's condition failed. This is the first event that matches its query. */
  record Unmet(long position, String stream, long revision) implements AppendResult {}

  /** The condition's {@code after} is beyond the end of the log. */
  record PastHead(long after, long head) implements AppendResult {}

  /**
   * The stream already has an event with this id, but from an append that differs from this one.
   */
  record PartialRepeat(String stream, UUID eventId) implements AppendResult {}

  /** Events behind the state that the append was decided on may have been removed. */
  record NotIntact() implements AppendResult {}

  /** No event has the tag that is to be erased. */
  record NothingToErase() implements AppendResult {}

  /** An erasure would reach more events or streams than it may. */
  record TooMuchToErase(String what, int limit) implements AppendResult {}

  /** A schedule of this name is pending for another stream. */
  record NameTaken(String name) implements AppendResult {}
}
