package dev.tidemark.it.faults;

import dev.tidemark.it.faults.inject.Fault;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a run is to do.
 *
 * @param rate appends a second, to all logs together
 * @param overlap the most faults that one round begins
 * @param segmentSize as the nodes take it, such as {@code 256KiB}
 * @param sqlite the SQL sinks write to SQLite instead of PostgreSQL
 * @param parent where the run makes its directory
 * @param logs how many, with "default"
 */
record Plan(
    long seed,
    Duration duration,
    int rate,
    List<Fault> faults,
    int overlap,
    String segmentSize,
    boolean volumes,
    boolean sqlite,
    Path parent,
    int logs) {
  static final int OVERLAP = 4;
  static final String SEGMENT_SIZE = "256KiB";

  /** With the log "default" alone. */
  Plan(
      long seed,
      Duration duration,
      int rate,
      List<Fault> faults,
      int overlap,
      String segmentSize,
      boolean volumes,
      boolean sqlite,
      Path parent) {
    this(seed, duration, rate, faults, overlap, segmentSize, volumes, sqlite, parent, 1);
  }

  String command() {
    return "it/faults --seed %d --duration %ds --rate %d"
            .formatted(seed, duration.toSeconds(), rate)
        + (faults.equals(allFaults(volumes, sqlite, logs))
            ? ""
            : faults.stream()
                .map(Fault::toString)
                .collect(Collectors.joining(",", " --faults ", "")))
        + (logs == 1 ? "" : " --logs " + logs)
        + (overlap == OVERLAP ? "" : " --overlap " + overlap)
        + (segmentSize.equals(SEGMENT_SIZE) ? "" : " --segment-size " + segmentSize)
        + (volumes ? "" : " --no-volumes")
        + (sqlite ? " --sqlite" : "");
  }

  static List<Fault> allFaults(boolean volumes, boolean sqlite, int logs) {
    return Stream.of(Fault.values())
        .filter(fault -> volumes || !fault.needsVolumes())
        .filter(fault -> !sqlite || fault != Fault.DATABASE_CRASH)
        .filter(fault -> fault.suits(logs))
        .toList();
  }

  /** Room for a kilobyte of each append. */
  long volumeBytes() {
    return (512L << 20) + duration.toSeconds() * rate * 1024;
  }
}
