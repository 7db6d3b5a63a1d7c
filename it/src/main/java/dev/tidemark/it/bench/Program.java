package dev.tidemark.it.bench;

import dev.tidemark.it.rig.Programs;
import java.nio.file.Path;
import java.util.Optional;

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
    return Programs.find(file);
  }

  Path path() {
    return find().orElseThrow();
  }
}
