package dev.tidemark.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.tidemark.node.json.JsonText;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import picocli.CommandLine.Model.CommandSpec;

/**
 * A command's standard streams and environment variables. Every line goes out in UTF-8 with its
 * control characters escaped, so stored text can neither drive the terminal nor pose as another
 * line.
 */
public final class Terminal {
  /** Standard output takes no more, usually because the program that read it has ended. */
  public static final class OutputClosedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    OutputClosedException(IOException cause) {
      super(cause.getMessage(), cause);
    }

    public boolean isBrokenPipe() {
      return String.valueOf(getMessage()).matches("(?i).*pipe.*");
    }
  }

  /** The root command, from which every other command gets the terminal. */
  public interface Owner {
    Terminal terminal();
  }

  public final InputStream in;
  private final OutputStream out;
  private final PrintWriter err;
  public final Map<String, String> environment;
  public final boolean interactive;
  private int progressWidth;

  public Terminal(
      InputStream in, OutputStream out, OutputStream err, Map<String, String> environment) {
    this(in, out, err, environment, false);
  }

  /** {@code interactive} says that a person is there to answer questions. */
  public Terminal(
      InputStream in,
      OutputStream out,
      OutputStream err,
      Map<String, String> environment,
      boolean interactive) {
    this.interactive = interactive;
    this.in = in;
    this.out = new BufferedOutputStream(out, 1 << 16);
    this.err = new PrintWriter(err, true, UTF_8);
    this.environment = environment;
  }

  /** Returns the terminal in which {@code command} runs. */
  public static Terminal of(CommandSpec command) {
    return ((Owner) command.root().userObject()).terminal();
  }

  /** The variable's value, or "". */
  public String variable(String name) {
    return environment.getOrDefault(name, "");
  }

  /** Buffers one line for standard output. */
  public void print(String line) {
    write(escape(line));
  }

  public void printKeepingTabs(String line) {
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

  public void flush() {
    try {
      out.flush();
    } catch (IOException closed) {
      throw new OutputClosedException(closed);
    }
  }

  /** One line on standard error. */
  public void printNote(String line) {
    endProgress();
    err.println(escape(line));
  }

  /** A line on standard error that the next one replaces. */
  public void progress(String line) {
    err.print("\r" + line + " ".repeat(Math.max(0, progressWidth - line.length())));
    err.flush();
    progressWidth = line.length();
  }

  public void endProgress() {
    if (progressWidth > 0) {
      progress("");
      err.print('\r');
      err.flush();
    }
  }

  public void printWarning(String warning) {
    printNote("warning: " + warning);
  }

  /** Asks on standard error. Any answer but y or yes is a no, and so is the end of the input. */
  public boolean confirm(String question) {
    err.print(escape(question) + " [y/N] ");
    err.flush();
    return new BufferedReader(new InputStreamReader(in, UTF_8))
        .lines()
        .findFirst()
        .orElse("")
        .strip()
        .matches("(?i)y|yes");
  }

  public void printError(String problem) {
    printNote("tidemark: " + problem);
  }

  public PrintWriter outWriter() {
    return new PrintWriter(out, true, UTF_8);
  }

  public PrintWriter errWriter() {
    return err;
  }

  /** Uses JSON's escapes, so a line of compact JSON keeps its meaning. */
  public static String escape(String text) {
    if (text.chars().noneMatch(JsonText::isUnsafe)) {
      return text;
    }
    var escaped = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '\n') {
        escaped.append("\\n");
      } else if (JsonText.isUnsafe(c)) {
        escaped.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        escaped.append(c);
      }
    }
    return escaped.toString();
  }
}
