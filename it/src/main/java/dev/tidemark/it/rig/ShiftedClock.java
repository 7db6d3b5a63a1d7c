package dev.tidemark.it.rig;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The wall clock of one node's processes, moved by libfaketime. Their monotonic clock, and the
 * machine's own, stay as they are.
 */
public final class ShiftedClock {
  private final Path offsetFile;

  ShiftedClock(Path offsetFile) {
    this.offsetFile = offsetFile;
  }

  /** Whether Debian's package {@code faketime} is installed. */
  public static boolean isAvailable() {
    return library().isPresent();
  }

  private static Optional<Path> library() {
    return Stream.of(Objects.requireNonNullElse(new File("/usr/lib").listFiles(), new File[0]))
        .map(architecture -> architecture.toPath().resolve("faketime/libfaketimeMT.so.1"))
        .filter(Files::isReadable)
        .findFirst();
  }

  void shift(Duration offset) {
    try {
      Path next = offsetFile.resolveSibling(offsetFile.getFileName() + ".next");
      Files.writeString(next, (offset.isNegative() ? "" : "+") + offset.toSeconds() + "\n");
      Files.move(next, offsetFile, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Map<String, String> environment() {
    Path library =
        library().orElseThrow(() -> new IllegalStateException("libfaketime is not installed"));
    return Map.of(
        "LD_PRELOAD", library.toString(),
        "FAKETIME_TIMESTAMP_FILE", offsetFile.toString(),
        "FAKETIME_CACHE_DURATION", "0",
        "FAKETIME_DONT_FAKE_MONOTONIC", "1",
        // Otherwise the JVM's timed waits return at once.
        "FAKETIME_FORCE_MONOTONIC_FIX", "0",
        "NO_FAKE_STAT", "1");
  }

  /** Removes the shared memory that libfaketime leaves behind for a process that has ended. */
  static void cleanUpAfter(long pid) {
    try {
      Files.deleteIfExists(Path.of("/dev/shm/faketime_shm_" + pid));
      Files.deleteIfExists(Path.of("/dev/shm/sem.faketime_sem_" + pid));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
