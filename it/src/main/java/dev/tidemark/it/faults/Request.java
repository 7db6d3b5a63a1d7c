package dev.tidemark.it.faults;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import java.util.List;
import java.util.UUID;

/** What an append asks for. Its repeats are equal to it. */
record Request(List<Write> writes, String policy) {
  static final long NONE = -1;
  static final long ANY = -2;
  static final long EXISTS = -3;

  /** {@code expected} is a revision, or one of the constants. */
  record Write(String stream, long expected, List<UUID> ids) {
    Expect expect() {
      if (expected >= 0) {
        return Expect.revision(expected);
      }
      return expected == NONE ? Expect.none() : expected == ANY ? Expect.any() : Expect.exists();
    }

    List<NewEvent> events() {
      return ids.stream()
          .map(id -> NewEvent.json(Schema.TYPE, Schema.data(id)).withId(id))
          .toList();
    }

    UUID lastId() {
      return ids.get(ids.size() - 1);
    }
  }

  List<UUID> ids() {
    return writes.stream().flatMap(write -> write.ids().stream()).toList();
  }

  Append toAppend() {
    Write first = writes.get(0);
    Append append = Append.to(first.stream(), first.expect(), first.events());
    for (Write write : writes.subList(1, writes.size())) {
      append = append.and(write.stream(), write.expect(), write.events());
    }
    return append.withPolicy(policy);
  }
}
