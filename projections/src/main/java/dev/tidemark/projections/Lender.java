package dev.tidemark.projections;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Snapshot;

/** Gives other nodes copies of query models, each as it stood at one moment. Any thread. */
final class Lender {
  private static final int PART_BYTES = 512 << 10;
  private static final int MAX_LOANS = 16;
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private record Open(Snapshot moment, long usedNanos) {}

  private final Database database;
  private final Map<Long, Open> loans = new HashMap<>();
  private long lastTicket = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE / 2);

  Lender(Database database) {
    this.database = database;
  }

  synchronized Loan.Part answer(Loan.Request request, @Nullable Runner runner) {
    if (request.ticket() != 0) {
      Open loan = loans.remove(request.ticket());
      return loan == null ? new Loan.Part(Loan.LATER, List.of()) : next(request, loan.moment());
    }
    if (runner == null
        || loans.size() >= MAX_LOANS
        || !runner.model().id().equals(request.model())) {
      return new Loan.Part(Loan.LATER, List.of());
    }
    // Read first: a copy that is stuck after this was no further on before.
    boolean stuck = runner.isStuckUnder(request.horizon());
    Checkpoint at = runner.model().progress();
    if (at.horizon() != request.horizon() || at.position() <= request.beyond()) {
      return new Loan.Part(stuck ? Loan.NEVER : Loan.LATER, List.of());
    }
    runner.model().storeProgress();
    return next(request, database.use(RocksDB::getSnapshot));
  }

  private Loan.Part next(Loan.Request request, Snapshot moment) {
    var entries = new ArrayList<byte[]>();
    loans.put(++lastTicket, new Open(moment, System.nanoTime()));
    database.use(
        db -> {
          try (var end = new Slice(request.model().endKey());
              var options = new ReadOptions().setSnapshot(moment).setIterateUpperBound(end);
              RocksIterator stored = db.newIterator(options)) {
            stored.seek(request.from());
            for (int bytes = 0; stored.isValid() && bytes < PART_BYTES; stored.next()) {
              entries.addAll(List.of(stored.key(), stored.value()));
              bytes +=
                  entries.get(entries.size() - 2).length + entries.get(entries.size() - 1).length;
            }
            stored.status();
            return true;
          }
        });
    if (entries.isEmpty()) {
      release(loan -> loan.moment().equals(moment));
    }
    return new Loan.Part(lastTicket, entries);
  }

  /** Lets go of the moments whose borrowers have gone quiet. */
  synchronized void expire() {
    release(loan -> System.nanoTime() - loan.usedNanos() > IDLE_NANOS);
  }

  synchronized void close() {
    release(loan -> true);
  }

  private void release(Predicate<Open> which) {
    loans
        .values()
        .removeIf(
            loan ->
                which.test(loan)
                    && database.use(
                        db -> {
                          db.releaseSnapshot(loan.moment());
                          return true;
                        }));
  }
}
