package dev.tidemark.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.Rig;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Builds earlier releases from this repository's history, once, under {@code target/releases}. */
final class Releases {
  /** Release 0.1.0, which has feature level 1. */
  private static final String FIRST = "dd0ed9b";

  private Releases() {}

  /** Its checkout. The test is skipped in a copy of the sources that has no history. */
  static Path first() throws IOException, InterruptedException {
    Path root = Child.checkout();
    assumeTrue(Files.exists(root.resolve(".git")), "this is not a clone");
    Path releases = Files.createDirectories(root.resolve("target/releases"));
    Path checkout = releases.resolve(FIRST);
    Path built = checkout.resolve("built");
    // Tests run in two JVMs.
    try (var file =
            FileChannel.open(
                releases.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        var unused = file.lock()) {
      if (!Files.exists(built)) {
        Rig.deleteTree(checkout);
        Files.createDirectories(checkout);
        Path sources = checkout.resolve("sources.tar");
        run(root, releases, "git", "archive", "--output", sources.toString(), FIRST);
        run(checkout, releases, "tar", "-xf", sources.toString());
        run(checkout, releases, "bin/tidemark", "--version"); // It builds on first use.
        Files.createFile(built);
      }
    }
    return checkout;
  }

  private static void run(Path directory, Path logs, String... command)
      throws IOException, InterruptedException {
    Path output = logs.resolve("build.log");
    Process process =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    assertThat(process.waitFor())
        .as("%s: %s", String.join(" ", command), Files.readString(output))
        .isZero();
  }
}
