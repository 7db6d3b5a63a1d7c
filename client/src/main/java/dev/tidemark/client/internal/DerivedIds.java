package dev.tidemark.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.v1.Error;
import dev.tidemark.v1.Event;
import java.util.UUID;

/**
 * The ids of the events that a handler appends once. They are stored, and a later release must
 * derive the same ones, so this can never change.
 */
public final class DerivedIds {
  private DerivedIds() {}

  /** Stands for one event's handling, in all of its runs. */
  public static UUID seedOf(String subscription, long resets, Event source) {
    return hash(subscription, Long.toString(resets), source.getStream(), source.getId());
  }

  /**
   * For appends to another log than the handler's. Two logs may hold events with the same stream
   * and id, whose handlers must not take each other's appends for repeats.
   */
  public static UUID seedAcross(UUID seed, String from, String to) {
    return hash(seed.toString(), from, to);
  }

  /** {@code occurrence} counts one run's events of this stream and type, from 0. */
  public static UUID idOf(UUID seed, String stream, String type, int occurrence) {
    return hash(seed.toString(), stream, type, Integer.toString(occurrence));
  }

  /**
   * Takes the stream's place for what is scheduled, which is counted apart from what is appended
   * now.
   */
  public static String ofSchedules(String stream) {
    return "$schedules-" + stream;
  }

  /** Whether a handler is expected to decide again, with other events, after this rejection. */
  public static boolean areFreedBy(Error.Reason rejection) {
    return rejection == Error.Reason.CONFLICT
        || rejection == Error.Reason.CONDITION_FAILED
        || rejection == Error.Reason.NOT_INTACT;
  }

  /** No name has a control character, so the parts cannot run into each other. */
  private static UUID hash(String... parts) {
    return UUID.nameUUIDFromBytes(String.join("\n", parts).getBytes(UTF_8));
  }
}
