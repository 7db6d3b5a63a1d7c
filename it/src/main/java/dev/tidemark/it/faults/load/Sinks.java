package dev.tidemark.it.faults.load;

import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.PostgresServer;
import dev.tidemark.v1.Propagator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** Two processes of {@code tidemark sink sql} on one database, and the faults that strike them. */
public final class Sinks {
  private static final int MAX_FAILED_STARTS = 5;
  private static final String ACTIVE = "caught up";
  private static final String STANDBY = "standing by";

  private final StagedLog log;
  private final SqlModel model;
  private final String file;
  private final List<Child> running = new CopyOnWriteArrayList<>();

  public Sinks(StagedLog log, SqlModel model) {
    this.log = log;
    this.model = model;
    file = "books-" + log + ".sql";
    try {
      Files.writeString(log.rig().directory().resolve(file), model.mapping());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    replenish();
  }

  /** A sink gives up at its start if the cluster is away, so this starts another then. */
  private void replenish() {
    int failedStarts = 0;
    while (running.size() < 2) {
      Child sink = launch();
      Waiting.until("a sink to start", () -> hasStarted(sink) || !sink.isAlive());
      if (hasStarted(sink) || ++failedStarts == MAX_FAILED_STARTS) {
        running.add(sink);
        requireAlive();
      }
    }
  }

  private static boolean hasStarted(Child sink) {
    return sink.err().contains(ACTIVE) || sink.err().contains(STANDBY);
  }

  private Child launch() {
    return log.rig()
        .cli(
            Map.of("TIDEMARK_SQL_URL", model.url),
            "sink",
            "sql",
            Schema.BOOKS,
            file,
            "--log",
            log.name());
  }

  /** Throws if a sink has ended that no fault ended. */
  public void requireAlive() {
    for (Child sink : running) {
      if (!sink.isAlive() && running.contains(sink)) {
        throw new IllegalStateException(
            "a sink exited with status " + sink.awaitExit() + ":\n" + sink.err());
      }
    }
  }

  /** Kills the active one, if there is one, and starts another. */
  public void kill(Runnable onStrike) {
    Optional<Child> victim = active();
    victim.ifPresent(
        sink -> {
          running.remove(sink);
          onStrike.run();
          sink.close();
          replenish();
        });
  }

  /** Stops the active one, if there is one, until its standby has taken over. */
  public void pause(Runnable onStrike) {
    Optional<Child> victim = active();
    victim.ifPresent(
        sink -> {
          long before = epoch();
          onStrike.run();
          sink.signal("STOP");
          try {
            // This detaches it at once. Its node would take 10 s to find it silent.
            log.client().admin().pause(Schema.BOOKS);
            Waiting.millis(200);
            log.client().admin().resume(Schema.BOOKS);
            Waiting.until("the standby sink to attach", () -> epoch() > before);
            if (model.postgres != null) {
              Waiting.until("the standby sink to take over", () -> model.epoch() > before);
            } else {
              // It cannot, if the stopped one has SQLite's write lock.
              Waiting.atMost(Duration.ofSeconds(4), 100, () -> model.epoch() > before);
            }
          } finally {
            sink.signal("CONT");
          }
        });
  }

  public void crashDatabase(Runnable meanwhile) {
    PostgresServer postgres = Objects.requireNonNull(model.postgres, "this fault needs PostgreSQL");
    postgres.crash();
    meanwhile.run();
    postgres.restart();
  }

  private Optional<Child> active() {
    Waiting.atMost(Duration.ofSeconds(10), 100, () -> running.stream().anyMatch(Sinks::isActive));
    return running.stream().filter(Sinks::isActive).findAny();
  }

  private static boolean isActive(Child sink) {
    String notes = sink.err();
    return notes.lastIndexOf(ACTIVE) > notes.lastIndexOf(STANDBY);
  }

  private long epoch() {
    return log.client().admin().listPropagators().stream()
        .filter(one -> one.getName().equals(Schema.BOOKS))
        .mapToLong(Propagator::getEpoch)
        .sum();
  }
}
