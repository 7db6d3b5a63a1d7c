package dev.tidemark.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.Projection;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "projection",
    description = "Define and operate JavaScript projections.",
    subcommands = {
      ProjectionCommand.Put.class,
      PropagatorCommand.Listing.class,
      ProjectionCommand.Show.class,
      PropagatorCommand.Pause.class,
      PropagatorCommand.Resume.class,
      PropagatorCommand.Reset.class,
      PropagatorCommand.Delete.class
    })
final class ProjectionCommand {
  private ProjectionCommand() {}

  @Command(name = "put", description = "Create a projection. Another source rebuilds it.")
  static final class Put extends PropagatorCommand.Put {
    /** Past what a server accepts, so that a wrong file is refused and not gathered. */
    private static final int MAX_FILE_BYTES = 3 << 20;

    @Parameters(index = "1", paramLabel = "FILE.js", description = "Its source, or - for stdin.")
    String file = "";

    @Override
    void run(TidemarkClient client) {
      client.admin().putProjection(name, source(), onError());
      stored();
    }

    /** The same script saved by another editor is the same source, and causes no rebuild. */
    private String source() {
      try (InputStream in = file.equals("-") ? terminal().in : new FileInputStream(file)) {
        byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
        if (bytes.length > MAX_FILE_BYTES) {
          throw new CommandFailedException(file + " is over 3 MiB, too large for a projection");
        }
        String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        return text.replaceFirst("^\\x{feff}", "").replace("\r\n", "\n");
      } catch (CharacterCodingException malformed) {
        throw usage(file + " is not UTF-8 text");
      } catch (IOException unreadable) {
        throw usage("cannot read " + unreadable.getMessage());
      }
    }
  }

  @Command(name = "show", description = "Print a projection's source.")
  static final class Show extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "Its name.")
    String name = "";

    @Override
    void run(TidemarkClient client) {
      Projection projection = client.admin().getProjection(name);
      if (json) {
        var object = new Json().put("name", name).put("source", projection.getSource());
        terminal().print(object.put("on_error", Words.of(projection.getOnError())).toString());
      } else {
        projection.getSource().lines().forEach(terminal()::printKeepingTabs);
      }
    }
  }
}
