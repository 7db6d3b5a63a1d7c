package dev.tidemark.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.Rig;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Steps for the tests of the commands that work on stored files. */
final class Stored {
  private Stored() {}

  /** Runs a command with {@code --json}, which must end with this exit code. */
  static JsonNode json(Rig rig, int exit, Object... arguments) throws IOException {
    Child command =
        rig.run(
            Stream.concat(Stream.of(arguments).map(String::valueOf), Stream.of("--json"))
                .toArray(String[]::new));
    assertThat(command.awaitExit()).as(command.out() + command.err()).isEqualTo(exit);
    assertThat(command.err()).isEmpty();
    return new ObjectMapper().readTree(command.out());
  }

  /** The message of a command that must fail. */
  static String refusal(Rig rig, Object... arguments) throws IOException {
    return json(rig, 1, arguments).path("message").asText();
  }

  static Append marked(String stream, String mark, int padding) {
    String data = "\"<" + mark + ">" + "x".repeat(padding) + "\"";
    return Append.to(stream, Expect.any(), NewEvent.json("Noted", data));
  }

  /** Flips a bit of a mark, in the first file under the directory that has it. */
  static Path rot(Path directory, String mark) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
        try (var in = Files.newInputStream(file)) {
          int at = new String(in.readNBytes(4 << 20), ISO_8859_1).indexOf("<" + mark + ">");
          if (at >= 0) {
            flip(file, at);
            return file;
          }
        }
      }
    }
    throw new AssertionError("nothing in " + directory + " holds " + mark);
  }

  static void flip(Path file, long offset) throws IOException {
    try (var open = new RandomAccessFile(file.toFile(), "rw")) {
      open.seek(offset);
      int value = open.read();
      open.seek(offset);
      open.write(value ^ 1);
    }
  }

  static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.toList()) {
        Files.copy(path, to.resolve(from.relativize(path)));
      }
    }
  }
}
