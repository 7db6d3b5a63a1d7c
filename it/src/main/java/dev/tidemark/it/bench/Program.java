package dev.tidemark.it.bench;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A peer's executable, where Debian puts it or on the PATH. */
enum Program {
  POSTGRES("postgres", "postgresql"),
  ETCD("etcd", "etcd-server"),
  NATS("nats-server", "nats-server");

  final String debianPackage;
  private final String file;

  Program(String file, String debianPackage) {
    this.file = file;
    this.debianPackage = debianPackage;
  }

  Optional<Path> find() {
    File[] versions =
        Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
    return Stream.concat(
            Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":", -1)),
            Stream.of(versions).sorted(Comparator.reverseOrder()).map(version -> version + "/bin"))
        .map(directory -> Path.of(directory, file))
        .filter(Files::isExecutable)
        .findFirst();
  }

  Path path() {
    return find().orElseThrow();
  }
}
