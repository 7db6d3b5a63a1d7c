package dev.tidemark.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.terminal.Terminal;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** Reads a text file that a command is given, or stdin for "-". */
public final class TextFile {
  /** Above what a server accepts. It keeps a wrong file from being read into memory whole. */
  private static final int MAX_SOURCE_BYTES = 3 << 20;

  private TextFile() {}

  /**
   * Reads a script. Its line breaks are normalised, so that saving it in another editor causes no
   * rebuild.
   */
  public static String source(ClientCommand command, String file) {
    return read(command, file, MAX_SOURCE_BYTES);
  }

  /** Returns the text without a byte order mark, and with CRLF turned into LF. */
  public static String read(ClientCommand command, String file, int maxBytes) {
    return read(command.spec.commandLine(), file, maxBytes);
  }

  public static String read(CommandLine command, String file, int maxBytes) {
    Terminal terminal = Terminal.of(command.getCommandSpec());
    try (InputStream in = file.equals("-") ? terminal.in : new FileInputStream(file)) {
      byte[] bytes = in.readNBytes(maxBytes + 1);
      if (bytes.length > maxBytes) {
        throw new CommandFailedException(
            file + " is over " + (maxBytes >> 20) + " MiB, too large for this command");
      }
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      // UTF-16 without a byte order mark is valid UTF-8, with a NUL beside each letter.
      if (text.startsWith("\0") || text.startsWith("\0", 1)) {
        throw new CharacterCodingException();
      }
      return text.replaceFirst("^\\x{feff}", "").replace("\r\n", "\n");
    } catch (CharacterCodingException malformed) {
      throw new ParameterException(command, file + " is not UTF-8 text");
    } catch (IOException unreadable) {
      throw new ParameterException(command, "cannot read " + unreadable.getMessage());
    }
  }

  /** Returns a password without the white space around it. */
  public static String password(CommandLine command, String file) {
    String password = read(command, file, 1 << 20).strip();
    if (password.lines().count() > 1) {
      Terminal.of(command.getCommandSpec())
          .printWarning(file + " has several lines, and all of them together are the password");
    }
    return password;
  }
}
