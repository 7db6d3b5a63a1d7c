package dev.tidemark.it.faults;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Appends are written and seen whole, under their expectations, and one of racing writers wins. */
final class Atomic implements Checker {
  @Override
  public void check(History history, FinalLog log, Consumer<String> violation) {
    var sent = new HashSet<UUID>();
    var endsOfWrites = new HashSet<UUID>();
    var endsOfAppends = new HashSet<UUID>();
    for (Call call : history.calls) {
      List<UUID> ids = call.request().ids();
      if (sent.addAll(ids)) {
        call.request().writes().forEach(write -> endsOfWrites.add(write.lastId()));
        endsOfAppends.add(ids.get(ids.size() - 1));
        checkWhole(call.request(), log, violation);
      }
    }
    var revisions = new HashMap<String, Long>();
    for (Entry entry : log.entries) {
      if (entry.revision() != revisions.getOrDefault(entry.stream(), -1L) + 1) {
        violation.accept("a revision is out of sequence: " + entry);
      }
      revisions.put(entry.stream(), entry.revision());
      if (!sent.contains(entry.id()) && entry.cause() == null) {
        violation.accept("no append accounts for " + entry);
      }
    }
    for (Call call : history.calls) {
      if (call.answer().reason().equals("CONFLICT")
          && call.request().writes().stream().noneMatch(write -> isOvertaken(write, revisions))) {
        violation.accept("it lost a race that nobody won: " + call);
      }
    }
    for (Look look : history.looks) {
      Entry newest = look.newest();
      Set<UUID> ends = look.source() == Look.Source.LOG_READ ? endsOfAppends : endsOfWrites;
      if (newest != null && newest.cause() == null && !ends.contains(newest.id())) {
        violation.accept("a read saw part of an append: " + look);
      }
    }
  }

  private static boolean isOvertaken(Request.Write write, Map<String, Long> revisions) {
    return write.expected() >= Request.NONE
        && revisions.getOrDefault(write.stream(), -1L) > write.expected();
  }

  private static void checkWhole(Request request, FinalLog log, Consumer<String> violation) {
    List<UUID> ids = request.ids();
    List<Entry> found = ids.stream().map(log::find).filter(Objects::nonNull).toList();
    if (found.isEmpty()) {
      return;
    }
    if (found.size() < ids.size()
        || IntStream.range(0, found.size())
            .anyMatch(i -> found.get(i).position() != found.get(0).position() + i)) {
      violation.accept("it is not written in one piece: " + request + " as " + found);
      return;
    }
    int first = 0;
    for (Request.Write write : request.writes()) {
      long before = found.get(first).revision() - 1;
      if (write.expected() == Request.EXISTS
          ? before < 0
          : write.expected() != Request.ANY && write.expected() != before) {
        violation.accept("it is written against its expectation: " + request + " as " + found);
      }
      first += write.ids().size();
    }
  }
}
