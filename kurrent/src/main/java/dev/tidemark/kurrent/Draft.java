package dev.tidemark.kurrent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.StreamWrite;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;

/**
 * An append that is being gathered. It refuses early what the log would refuse in the end, and
 * takes up room until it is released. Any thread may use it.
 */
final class Draft {
  private static final int MAX_EVENT_BYTES = 1 << 20;
  private static final int MAX_APPEND_BYTES = 3 << 20;
  private static final int MAX_EVENTS = 5000;
  private static final int MAX_STREAMS = 1000;

  /** About what an event or a write costs on the heap besides its bytes. */
  private static final int OVERHEAD_BYTES = 512;

  private final Room room;
  private final List<StreamWrite.Builder> writes = new ArrayList<>();
  private int sizeBytes;
  private int events;
  private long takenBytes;
  private boolean released;

  Draft(Room room) {
    this.room = room;
  }

  /** Later events go to this stream. */
  synchronized void begin(String stream, long expected) {
    if (writes.size() == MAX_STREAMS) {
      throw Failures.invalid("an append may have " + MAX_STREAMS + " streams at most");
    }
    take(stream.length());
    writes.add(
        StreamWrite.newBuilder().setStream(stream).setExpectation(Expected.toNative(expected)));
  }

  synchronized void add(NewEvent event) {
    if (writes.isEmpty()) {
      throw Failures.invalid("an append must begin with its options");
    } else if (event.getType().equals(Events.STREAM_DELETED)) {
      throw Failures.invalid("the event type " + Events.STREAM_DELETED + " is the system's own");
    }
    StreamWrite.Builder write = writes.get(writes.size() - 1);
    int eventBytes =
        write.getStream().getBytes(UTF_8).length
            + event.getType().getBytes(UTF_8).length
            + event.getContentType().length()
            + event.getData().size()
            + event.getMetadata().size();
    sizeBytes += eventBytes;
    if (eventBytes > MAX_EVENT_BYTES) {
      throw new TooLarge(write.getStream(), event.getId(), eventBytes, MAX_EVENT_BYTES);
    } else if (sizeBytes > MAX_APPEND_BYTES) {
      throw new TooLarge(write.getStream(), "", sizeBytes, MAX_APPEND_BYTES);
    } else if (++events > MAX_EVENTS) {
      throw Failures.invalid("an append may have " + MAX_EVENTS + " events at most");
    }
    take(eventBytes);
    write.addEvents(event);
  }

  private void take(int bytes) {
    if (released || !room.take(bytes + OVERHEAD_BYTES)) {
      throw Status.UNAVAILABLE
          .withDescription("too many appends are arriving at once. Nothing was written.")
          .asRuntimeException();
    }
    takenBytes += bytes + OVERHEAD_BYTES;
  }

  synchronized boolean isEmpty() {
    return writes.isEmpty();
  }

  synchronized List<StreamWrite> writes() {
    if (writes.isEmpty()) {
      throw Failures.invalid("an append must begin with its options");
    }
    var built = new ArrayList<StreamWrite>(writes.size());
    writes.forEach(write -> built.add(write.build()));
    return built;
  }

  /** Forgets the events. It may be repeated. */
  synchronized void release() {
    released = true;
    writes.clear();
    room.give(takenBytes);
    takenBytes = 0;
  }
}
