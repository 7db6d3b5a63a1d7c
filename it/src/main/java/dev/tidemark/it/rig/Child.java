package dev.tidemark.it.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One run of {@code bin/tidemark}, with its output in files. It cannot outlive this JVM. */
public final class Child implements AutoCloseable {
  /** Its input ends without a line only if this JVM has died, which no shutdown hook would see. */
  private static final String WATCHDOG = "trap '' HUP INT TERM; read -r line || kill -KILL \"$0\"";

  private final Process process;
  private final String title;
  private final Path out;
  private final Path err;

  Child(
      Path checkout,
      List<String> arguments,
      Map<String, String> environment,
      Path directory,
      String name) {
    title = name + ": tidemark " + String.join(" ", arguments);
    out = directory.resolve(name + ".out");
    err = directory.resolve(name + ".err");
    var command = new ArrayList<>(List.of(checkout.resolve("bin/tidemark").toString()));
    command.addAll(arguments);
    var builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().putAll(environment);
    try {
      process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    try {
      process.getOutputStream().close();
      Process watchdog = shell(WATCHDOG);
      var unused = process.onExit().thenRun(watchdog::destroyForcibly);
    } catch (IOException e) {
      process.destroyForcibly();
      throw new UncheckedIOException(e);
    }
  }

  /** The checkout that holds the working directory, or {@code -Dtidemark.home}. */
  public static Path checkout() {
    Path start = Path.of(System.getProperty("tidemark.home", "")).toAbsolutePath();
    for (Path root = start; root != null; root = root.getParent()) {
      if (Files.isExecutable(root.resolve("bin/tidemark"))) {
        return root;
      }
    }
    throw new IllegalStateException("no bin/tidemark in or above " + start + ": set tidemark.home");
  }

  private Process shell(String script) throws IOException {
    return new ProcessBuilder("sh", "-c", script, Long.toString(process.pid()))
        .redirectOutput(Redirect.DISCARD)
        .redirectError(Redirect.DISCARD)
        .start();
  }

  /** The JVM's own id, since the launcher replaces itself. */
  public long pid() {
    return process.pid();
  }

  void onExit(Runnable action) {
    var unused = process.onExit().thenRun(action);
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Sends a signal such as {@code TERM}, {@code STOP} or {@code CONT}, if it still runs. */
  public void signal(String name) {
    try {
      if (isAlive() && shell("kill -" + name + " \"$0\"").onExit().join().exitValue() != 0) {
        if (isAlive()) {
          throw new IllegalStateException("cannot send " + name + " to " + title);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for it to end, and gives its exit status. */
  public int awaitExit() {
    return Poll.until(
        "the end of " + title,
        () -> isAlive() ? Optional.empty() : Optional.of(process.exitValue()));
  }

  /** What it has written to stdout so far. */
  public String out() {
    return read(out);
  }

  /** What it has written to stderr so far. */
  public String err() {
    return read(err);
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The command, its state and the end of its output. */
  String report(int maxLines) {
    List<String> lines = (out() + err()).lines().toList();
    return "--- %s (%s)%n%s%n"
        .formatted(
            title,
            isAlive() ? "running" : "exit " + process.exitValue(),
            String.join("\n", lines.subList(Math.max(0, lines.size() - maxLines), lines.size())));
  }

  /** Kills it and its descendants with SIGKILL, and waits until it has gone. */
  @Override
  public void close() {
    if (isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
      process.onExit().join();
    }
  }
}
