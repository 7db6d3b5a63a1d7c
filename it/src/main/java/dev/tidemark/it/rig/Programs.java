package dev.tidemark.it.rig;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds an executable on the PATH, or where Debian puts servers. */
public final class Programs {
  private Programs() {}

  public static Optional<Path> find(String file) {
    File[] versions =
        Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
    return Stream.concat(
            Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":", -1)),
            Stream.of(versions).sorted(Comparator.reverseOrder()).map(version -> version + "/bin"))
        .map(directory -> Path.of(directory, file))
        .filter(Files::isExecutable)
        .findFirst();
  }
}
