package dev.tidemark.kurrent;

/** An event or, if the id is empty, an append that the log would not take. */
final class TooLarge extends RuntimeException {
  private static final long serialVersionUID = 1;

  final String stream;
  final String eventId;
  final int sizeBytes;
  final int limitBytes;

  TooLarge(String stream, String eventId, int sizeBytes, int limitBytes) {
    super(
        "%s has %d bytes, and the limit is %d"
            .formatted(
                eventId.isEmpty() ? "the append" : "event " + eventId, sizeBytes, limitBytes),
        null,
        false,
        false);
    this.stream = stream;
    this.eventId = eventId;
    this.sizeBytes = sizeBytes;
    this.limitBytes = limitBytes;
  }

  boolean isOneEvent() {
    return !eventId.isEmpty();
  }
}
