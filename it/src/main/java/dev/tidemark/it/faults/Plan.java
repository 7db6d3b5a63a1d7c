package dev.tidemark.it.faults;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a run is to do.
 *
 * @param rate appends a second
 * @param sqlite the SQL sinks write to SQLite instead of PostgreSQL
 * @param parent where the run makes its directory
 */
record Plan(
    long seed,
    Duration duration,
    int rate,
    List<Fault> faults,
    boolean volumes,
    boolean sqlite,
    Path parent) {
  String command() {
    return "it/faults --seed %d --duration %ds --rate %d"
            .formatted(seed, duration.toSeconds(), rate)
        + (faults.equals(allFaults(volumes, sqlite))
            ? ""
            : faults.stream()
                .map(Fault::toString)
                .collect(Collectors.joining(",", " --faults ", "")))
        + (volumes ? "" : " --no-volumes")
        + (sqlite ? " --sqlite" : "");
  }

  static List<Fault> allFaults(boolean volumes, boolean sqlite) {
    return Stream.of(Fault.values())
        .filter(fault -> volumes || !fault.needsVolumes())
        .filter(fault -> !sqlite || fault != Fault.DATABASE_CRASH)
        .toList();
  }

  /** Room for a kilobyte of each append. */
  long volumeBytes() {
    return (512L << 20) + duration.toSeconds() * rate * 1024;
  }
}
