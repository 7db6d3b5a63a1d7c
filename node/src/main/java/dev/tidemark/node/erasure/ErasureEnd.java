package dev.tidemark.node.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.v1.Erasure;
import java.util.List;
import java.util.UUID;

/**
 * The data of the event that ends an erasure's record. It names no key, since a key may be personal
 * data.
 *
 * @param erasure the position of the order
 * @param nodes the members at the time, all of which were done
 */
public record ErasureEnd(long erasure, List<String> nodes, List<Reader> propagators) {
  /** How far one propagator had come. The state is the name of an {@link Erasure.Reader.State}. */
  public record Reader(String name, String state, String detail) {
    static Reader of(Erasure.Reader reader) {
      return new Reader(reader.getName(), reader.getState().name(), reader.getDetail());
    }

    Erasure.Reader toMessage() {
      return Erasure.Reader.newBuilder()
          .setName(name)
          .setState(Erasure.Reader.State.valueOf(state))
          .setDetail(detail)
          .build();
    }
  }

  /** Its id follows from the order, so two leaders cannot both write it. */
  Append toAppend() {
    String tag = ErasureOrder.tagOf(erasure);
    NewEvent event =
        ErasureEvents.event(
            UUID.nameUUIDFromBytes(tag.getBytes(UTF_8)),
            ErasureEvents.FINISHED,
            this,
            List.of(tag));
    return new Append(
        List.of(new StreamWrite(ErasureEvents.ORDERS_STREAM, Expectation.ANY, List.of(event))));
  }

  static ErasureEnd of(Event event) {
    return ErasureEvents.parse(event.body().data(), ErasureEnd.class);
  }
}
