package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.projections.store.RowPage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a source made of the log: all counts, and the first few of each kind of result. */
public final class TrialReport {
  private static final int MAX_ROWS = 100;
  private static final int MAX_EMITTED = 100;
  private static final int MAX_FAILURES = 20;

  /** For each list. Any one row fits, and all lists together fit in a message. */
  private static final int MAX_LIST_BYTES = 3 << 19;

  /** An event that the handler of the one at {@code position} emitted. */
  public record Emitted(long position, String stream, String type, String data) {}

  /** An event that its handler failed on. */
  public record Failure(long position, String stream, String type, String error) {}

  /** Counts items, and keeps them until the first that does not fit. */
  public static final class Sample<T> {
    private final List<T> first = new ArrayList<>();
    private final int most;
    private long count;
    private long bytes;

    private Sample(int most) {
      this.most = most;
    }

    private void add(T item, String... texts) {
      if (++count <= most) {
        bytes += Arrays.stream(texts).mapToLong(text -> text.getBytes(UTF_8).length).sum();
        if (bytes <= MAX_LIST_BYTES) {
          first.add(item);
        }
      }
    }

    public List<T> first() {
      return first;
    }

    public long count() {
      return count;
    }
  }

  public final Sample<RowPage.Row> rows = new Sample<>(MAX_ROWS);
  public final Sample<Emitted> emitted = new Sample<>(MAX_EMITTED);
  public final Sample<Failure> failures = new Sample<>(MAX_FAILURES);
  private long events;
  private long position;
  private boolean complete;

  TrialReport() {}

  void add(Event event, List<StreamWrite> writes, @Nullable String error) {
    events++;
    position = event.position();
    if (error != null) {
      failures.add(new Failure(position, event.stream(), event.body().type(), error), error);
    }
    for (StreamWrite write : writes) {
      for (NewEvent derived : write.events()) {
        String data = new String(derived.data(), UTF_8);
        emitted.add(new Emitted(position, write.stream(), derived.type(), data), data);
      }
    }
  }

  void passed(long through, boolean isHead) {
    position = through;
    complete = isHead;
  }

  void addRows(List<RowPage.Row> all) {
    all.forEach(row -> rows.add(row, row.key(), row.state()));
  }

  public long events() {
    return events;
  }

  /** The results reflect the log through here. */
  public long position() {
    return position;
  }

  /** Whether it reached the head that the log had when it began. */
  public boolean isComplete() {
    return complete;
  }
}
