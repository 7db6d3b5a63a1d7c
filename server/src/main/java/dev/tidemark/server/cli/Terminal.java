package dev.tidemark.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.tidemark.server.json.Json;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;

/**
 * A command's surroundings. Every line goes out in UTF-8 with its control characters escaped, so
 * stored text can neither drive the terminal nor pose as another line.
 */
final class Terminal {
  /** Standard output takes no more, usually because the program that read it has ended. */
  static final class OutputClosedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    OutputClosedException(IOException cause) {
      super(cause.getMessage(), cause);
    }

    boolean isBrokenPipe() {
      return String.valueOf(getMessage()).matches("(?i).*pipe.*");
    }
  }

  final InputStream in;
  private final OutputStream out;
  private final PrintWriter err;
  final Map<String, String> environment;
  private int progressWidth;

  Terminal(InputStream in, OutputStream out, OutputStream err, Map<String, String> environment) {
    this.in = in;
    this.out = new BufferedOutputStream(out, 1 << 16);
    this.err = new PrintWriter(err, true, UTF_8);
    this.environment = environment;
  }

  /** The variable's value, or "". */
  String variable(String name) {
    return environment.getOrDefault(name, "");
  }

  /** Buffers one line for standard output. */
  void print(String line) {
    write(escape(line));
  }

  void printKeepingTabs(String line) {
    write(Arrays.stream(line.split("\t", -1)).map(Terminal::escape).collect(joining("\t")));
  }

  private void write(String line) {
    try {
      out.write(line.getBytes(UTF_8));
      out.write('\n');
    } catch (IOException closed) {
      throw new OutputClosedException(closed);
    }
  }

  void flush() {
    try {
      out.flush();
    } catch (IOException closed) {
      throw new OutputClosedException(closed);
    }
  }

  /** One line on standard error. */
  void note(String line) {
    endProgress();
    err.println(escape(line));
  }

  /** A line on standard error that the next one replaces. */
  void progress(String line) {
    err.print("\r" + line + " ".repeat(Math.max(0, progressWidth - line.length())));
    err.flush();
    progressWidth = line.length();
  }

  void endProgress() {
    if (progressWidth > 0) {
      progress("");
      err.print('\r');
      err.flush();
    }
  }

  void complain(String problem) {
    note("tidemark: " + problem);
  }

  PrintWriter outWriter() {
    return new PrintWriter(out, true, UTF_8);
  }

  PrintWriter errWriter() {
    return err;
  }

  /** Uses JSON's escapes, so a line of compact JSON keeps its meaning. */
  static String escape(String text) {
    if (text.chars().noneMatch(Json::isUnsafe)) {
      return text;
    }
    var escaped = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '\n') {
        escaped.append("\\n");
      } else if (Json.isUnsafe(c)) {
        escaped.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        escaped.append(c);
      }
    }
    return escaped.toString();
  }
}
