package dev.tidemark.it;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A command run from the project's root as a user would, with a home and a /tmp of its own. */
final class UserProcess implements AutoCloseable {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  final Process process;
  private final Path scratch;
  private final Path out;
  private final Path err;

  UserProcess(Path directory, String... command) throws IOException {
    scratch = Files.createDirectory(directory.resolve("scratch"));
    out = directory.resolve("out");
    err = directory.resolve("err");
    var builder = new ProcessBuilder(command).directory(ROOT.toFile());
    var environment = builder.environment();
    environment.keySet().removeIf(name -> name.matches("TIDEMARK_.*|XDG_.*|.*JAVA.*_OPTIONS"));
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("TMPDIR", scratch.toString());
    environment.put(
        "TIDEMARK_JAVA_OPTS",
        "-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + scratch + " -Duser.home=" + scratch);
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  String out() throws IOException {
    return Files.readString(out);
  }

  String err() throws IOException {
    return Files.readString(err);
  }

  void awaitOutput(String text) throws IOException {
    await().atMost(3, MINUTES).until(() -> !process.isAlive() || out().contains(text));
    assertThat(out()).as(err()).contains(text);
  }

  int exitCode() throws IOException, InterruptedException {
    boolean ended = process.waitFor(4, MINUTES);
    assertThat(ended).as("ended, having printed:%n%s%s", out(), err()).isTrue();
    return process.exitValue();
  }

  /** What is in its home and its temporary directory. */
  List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(scratch)) {
      return files.toList();
    }
  }

  /** Every JVM that it started and that still runs, orphans included: each names the scratch. */
  List<ProcessHandle> jvms() {
    return ProcessHandle.allProcesses()
        .filter(other -> other.info().commandLine().orElse("").contains("=" + scratch))
        .toList();
  }

  @Override
  public void close() {
    process.destroyForcibly();
    jvms().forEach(ProcessHandle::destroyForcibly);
  }
}
