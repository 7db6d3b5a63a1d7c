package dev.tidemark.it.faults;

import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.PostgresServer;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Propagator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Two processes of {@code tidemark sink sql} on one database, and the faults that strike them. */
final class Sinks {
  private static final String FILE = "books.sql";
  private static final String ACTIVE = "caught up";
  private static final String STANDBY = "standing by";

  private final Rig rig;
  private final SqlModel model;
  private final List<Child> running = new ArrayList<>();

  Sinks(Rig rig, SqlModel model) {
    this.rig = rig;
    this.model = model;
    try {
      Files.writeString(rig.directory().resolve(FILE), model.mapping());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    replenish();
  }

  /** A sink gives up at its start if the database or the cluster is away, so this waits. */
  private void replenish() {
    while (running.size() < 2) {
      running.add(
          rig.cli(Map.of("TIDEMARK_SQL_URL", model.url), "sink", "sql", Schema.BOOKS, FILE));
    }
    Wait.until(
        "the sinks to start",
        () -> {
          requireAlive();
          return running.stream()
              .allMatch(sink -> sink.err().contains(ACTIVE) || sink.err().contains(STANDBY));
        });
  }

  /** Throws if a sink has ended that no fault ended. */
  void requireAlive() {
    for (Child sink : running) {
      if (!sink.isAlive()) {
        throw new IllegalStateException(
            "a sink exited with status " + sink.awaitExit() + ":\n" + sink.err());
      }
    }
  }

  /** Kills the active one, and starts another. Returns whether there was one. */
  boolean kill() {
    Optional<Child> victim = active();
    victim.ifPresent(
        sink -> {
          sink.close();
          running.remove(sink);
          replenish();
        });
    return victim.isPresent();
  }

  /** Stops the active one until its standby has taken over. Returns whether there was one. */
  boolean pause() {
    Optional<Child> victim = active();
    victim.ifPresent(
        sink -> {
          long before = epoch();
          sink.signal("STOP");
          try {
            // This detaches it at once. Its node would take 10 s to find it silent.
            rig.client().admin().pause(Schema.BOOKS);
            Wait.millis(200);
            rig.client().admin().resume(Schema.BOOKS);
            Wait.until("the standby sink to attach", () -> epoch() > before);
            if (model.postgres != null) {
              Wait.until("the standby sink to take over", () -> model.epoch() > before);
            } else {
              // It cannot, if the stopped one has SQLite's write lock.
              Wait.atMost(Duration.ofSeconds(4), 100, () -> model.epoch() > before);
            }
          } finally {
            sink.signal("CONT");
          }
        });
    return victim.isPresent();
  }

  void crashDatabase(Runnable meanwhile) {
    PostgresServer postgres = Objects.requireNonNull(model.postgres, "this fault needs PostgreSQL");
    postgres.crash();
    meanwhile.run();
    postgres.restart();
  }

  private Optional<Child> active() {
    Wait.atMost(Duration.ofSeconds(10), 100, () -> running.stream().anyMatch(Sinks::isActive));
    return running.stream().filter(Sinks::isActive).findAny();
  }

  private static boolean isActive(Child sink) {
    String notes = sink.err();
    return notes.lastIndexOf(ACTIVE) > notes.lastIndexOf(STANDBY);
  }

  private long epoch() {
    return rig.client().admin().listPropagators().stream()
        .filter(one -> one.getName().equals(Schema.BOOKS))
        .mapToLong(Propagator::getEpoch)
        .sum();
  }
}
