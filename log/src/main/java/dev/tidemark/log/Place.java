package dev.tidemark.log;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** All that decides whether an event is hidden. It outlives the event's payload. */
record Place(
    long position,
    String stream,
    long revision,
    long commitTimeMicros,
    Role role,
    @Nullable Term key) {
  /** The types that removal treats apart. */
  enum Role {
    PLAIN(0),
    FILLER(1),
    KEY_DELETED(2),
    /** Never hidden, so that an export has it. */
    TOMBSTONE(3);

    private final byte code;

    Role(int code) {
      this.code = (byte) code;
    }

    static Role of(String stream, String type) {
      return switch (type) {
        case SystemEvents.FILLER -> FILLER;
        case SystemEvents.KEY_DELETED -> KEY_DELETED;
        case SystemEvents.TOMBSTONE -> SystemEvents.isControl(stream) ? TOMBSTONE : PLAIN;
        default -> PLAIN;
      };
    }
  }

  /** No place takes more. */
  static final int MAX_BYTES = 64 + Limits.MAX_NAME_BYTES;

  private static final int HAS_KEY = 0x10;

  static Place of(Event event) {
    return new Place(
        event.position(),
        event.stream(),
        event.revision(),
        event.commitTimeMicros(),
        Role.of(event.stream(), event.body().type()),
        Term.key(event.stream(), event.body().tags()));
  }

  void encode(ByteBuffer out) {
    Fields.putText(out, stream);
    out.putLong(revision)
        .putLong(commitTimeMicros)
        .put((byte) (role.code | (key == null ? 0 : HAS_KEY)));
    if (key != null) {
      key.putInto(out);
    }
  }

  static Place decode(long position, ByteBuffer in) {
    String stream = Fields.getText(in);
    long revision = in.getLong();
    long commitTimeMicros = in.getLong();
    int flags = in.get();
    Term key = (flags & HAS_KEY) == 0 ? null : Term.get(in);
    return new Place(
        position, stream, revision, commitTimeMicros, Role.values()[flags & ~HAS_KEY], key);
  }
}
