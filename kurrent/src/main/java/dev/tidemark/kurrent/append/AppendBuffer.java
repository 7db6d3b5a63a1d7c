package dev.tidemark.kurrent.append;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.ExpectedRevision;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.TooLargeException;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.StreamWrite;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;

/**
 * Collects the events of an append as they arrive. It refuses at once what the log would refuse
 * later, and counts against {@link AppendMemory} until it is released. Any thread may use it.
 */
final class AppendBuffer {
  private static final int MAX_EVENT_BYTES = 1 << 20;
  private static final int MAX_APPEND_BYTES = 3 << 20;
  private static final int MAX_EVENTS = 5000;
  private static final int MAX_STREAMS = 1000;

  /** About what an event or a write costs on the heap besides its bytes. */
  private static final int OVERHEAD_BYTES = 512;

  private final AppendMemory memory;
  private final List<StreamWrite.Builder> writes = new ArrayList<>();
  private int sizeBytes;
  private int events;
  private long takenBytes;
  private boolean released;

  AppendBuffer(AppendMemory memory) {
    this.memory = memory;
  }

  /** Later events go to this stream. */
  synchronized void begin(String stream, long expected) {
    if (writes.size() == MAX_STREAMS) {
      throw KurrentErrors.invalid("an append may have " + MAX_STREAMS + " streams at most");
    }
    take(stream.length());
    writes.add(
        StreamWrite.newBuilder()
            .setStream(stream)
            .setExpectation(ExpectedRevision.toNative(expected)));
  }

  /** Sets what a stream must be. One that has no events here is only checked. */
  synchronized void expect(String stream, long expected) {
    writes.stream()
        .filter(write -> write.getStream().equals(stream))
        .findFirst()
        .ifPresentOrElse(
            write -> write.setExpectation(ExpectedRevision.toNative(expected)),
            () -> begin(stream, expected));
  }

  synchronized void add(NewEvent event) {
    if (writes.isEmpty()) {
      throw KurrentErrors.invalid("an append must begin with its options");
    } else if (event.getType().equals(EventConversion.STREAM_DELETED)) {
      throw KurrentErrors.invalid(
          "the event type " + EventConversion.STREAM_DELETED + " is the system's own");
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
      throw new TooLargeException(write.getStream(), event.getId(), eventBytes, MAX_EVENT_BYTES);
    } else if (sizeBytes > MAX_APPEND_BYTES) {
      throw new TooLargeException(write.getStream(), "", sizeBytes, MAX_APPEND_BYTES);
    } else if (++events > MAX_EVENTS) {
      throw KurrentErrors.invalid("an append may have " + MAX_EVENTS + " events at most");
    }
    take(eventBytes);
    write.addEvents(event);
  }

  private void take(int bytes) {
    if (released || !memory.tryTake(bytes + OVERHEAD_BYTES)) {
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
      throw KurrentErrors.invalid("an append must begin with its options");
    }
    var built = new ArrayList<StreamWrite>(writes.size());
    writes.forEach(write -> built.add(write.build()));
    return built;
  }

  /** Drops the events and gives their memory back. Calling it again does nothing. */
  synchronized void release() {
    released = true;
    writes.clear();
    memory.release(takenBytes);
    takenBytes = 0;
  }
}
