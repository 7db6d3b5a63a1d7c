package dev.tidemark.log.append;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SystemEvents;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * Lets a projection link to an event that it derives in the same step, whose revision is known only
 * once it is written.
 */
public final class LinkToPrevious {
  /** The data of a link, alone in its append, to what the append before it writes. */
  public static final String DATA = "previous";

  private static final byte[] DATA_BYTES = DATA.getBytes(UTF_8);

  private LinkToPrevious() {}

  /** Writes the appends in order. Such a link is left out if its target was refused. */
  public static void writeAll(List<Append> appends, Function<Append, AppendResult> writer) {
    String previous = null;
    for (Append append : appends) {
      StreamWrite write = append.writes().get(0);
      if (!isSuchLink(write)) {
        previous =
            writer.apply(append) instanceof AppendResult.Written written
                    && written.revisions().length > 0
                ? written.revisions()[0] + "@" + write.stream()
                : null;
      } else if (previous != null) {
        var unused = writer.apply(linking(write, previous));
      }
    }
  }

  private static boolean isSuchLink(StreamWrite write) {
    return write.events().size() == 1
        && write.events().get(0).type().equals(SystemEvents.LINK)
        && Arrays.equals(write.events().get(0).data(), DATA_BYTES);
  }

  private static Append linking(StreamWrite write, String target) {
    NewEvent link = write.events().get(0);
    var filled =
        new NewEvent(
            link.id(),
            link.type(),
            target.getBytes(UTF_8),
            link.metadata(),
            link.tags(),
            link.contentType(),
            link.eventTimeMicros());
    return new Append(List.of(new StreamWrite(write.stream(), Expectation.ANY, List.of(filled))));
  }
}
