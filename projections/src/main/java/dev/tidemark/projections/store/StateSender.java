package dev.tidemark.projections.store;

import dev.tidemark.log.rocks.RocksCursor;
import dev.tidemark.log.rocks.RocksSnapshot;
import dev.tidemark.log.rocks.RocksStore;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Environment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Sends query models to other nodes in parts, each model from one snapshot of the store. Any thread
 * may call.
 */
public final class StateSender {
  private static final int PART_BYTES = 512 << 10;
  private static final int MAX_TRANSFERS = 16;
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private record OpenTransfer(RocksSnapshot snapshot, long number, long usedNanos) {}

  private final RocksStore database;
  private final Map<Long, OpenTransfer> transfers = new HashMap<>();
  private final Clock clock;
  private long lastTicket;
  private long begun;

  StateSender(RocksStore database, Environment environment) {
    this.database = database;
    clock = environment.clock();
    lastTicket = Math.floorMod(environment.ids().nextLong(), Long.MAX_VALUE / 2);
  }

  /** Whether it has as many transfers open as it allows. */
  public synchronized boolean isFull() {
    return transfers.size() >= MAX_TRANSFERS;
  }

  /** Begins a transfer of the model as it is stored now. */
  public synchronized StateTransfer.Part firstPart(StateTransfer.Request request) {
    return isFull() ? StateTransfer.Part.later() : next(request, database.snapshot(), ++begun);
  }

  /** Continues the transfer that the request's ticket names, unless that has expired. */
  public synchronized StateTransfer.Part nextPart(StateTransfer.Request request) {
    OpenTransfer transfer = transfers.remove(request.ticket());
    return transfer == null
        ? StateTransfer.Part.later()
        : next(request, transfer.snapshot(), transfer.number());
  }

  private StateTransfer.Part next(
      StateTransfer.Request request, RocksSnapshot snapshot, long number) {
    var entries = new ArrayList<byte[]>();
    transfers.put(++lastTicket, new OpenTransfer(snapshot, number, clock.nanoTime()));
    snapshot.read(
        reader -> {
          try (RocksCursor stored = reader.iterate(request.from(), request.model().endKey())) {
            stored.seek(request.from());
            for (int bytes = 0; stored.isValid() && bytes < PART_BYTES; stored.next()) {
              entries.addAll(List.of(stored.key(), stored.value()));
              bytes +=
                  entries.get(entries.size() - 2).length + entries.get(entries.size() - 1).length;
            }
            return true;
          }
        });
    if (entries.isEmpty()) {
      release(transfer -> transfer.snapshot().equals(snapshot));
    }
    return new StateTransfer.Part(lastTicket, entries);
  }

  /** How many transfers have begun. */
  synchronized long begun() {
    return begun;
  }

  /** Whether the first so many transfers have all ended. */
  synchronized boolean hasEnded(long first) {
    expire();
    return transfers.values().stream().allMatch(transfer -> transfer.number() > first);
  }

  /** Releases the snapshots of transfers whose receivers have stopped asking. */
  public synchronized void expire() {
    release(transfer -> clock.nanoTime() - transfer.usedNanos() > IDLE_NANOS);
  }

  synchronized void close() {
    release(transfer -> true);
  }

  private void release(Predicate<OpenTransfer> which) {
    for (Iterator<OpenTransfer> open = transfers.values().iterator(); open.hasNext(); ) {
      OpenTransfer transfer = open.next();
      if (which.test(transfer)) {
        transfer.snapshot().close();
        open.remove();
      }
    }
  }
}
