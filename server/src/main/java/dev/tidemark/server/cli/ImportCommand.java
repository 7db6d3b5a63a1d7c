package dev.tidemark.server.cli;

import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.server.json.EventLine;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description = "Add the events of a JSON Lines file. Run it again after an interruption.")
final class ImportCommand extends ClientCommand {
  @Parameters(paramLabel = "FILE", description = "As export prints it, or - for stdin.")
  String file = "";

  @Option(names = "--quiet", description = "Show no progress.")
  boolean quiet;

  @Override
  void run(TidemarkClient client) {
    var importer = new Importer(client);
    try (InputStream in = file.equals("-") ? terminal().in : new FileInputStream(file)) {
      copy(new Lines(in), file.equals("-") ? 0 : new File(file).length(), importer);
    } catch (FileNotFoundException e) {
      throw usage("cannot read " + e.getMessage());
    } catch (IOException e) {
      stop(importer, Exit.REJECTED, importer.donePlace() + 1, "cannot read it: " + e.getMessage());
    } catch (TidemarkException e) {
      stop(
          importer,
          e instanceof RejectedException ? Exit.REJECTED : Exit.UNKNOWN,
          importer.donePlace() + 1,
          e.getMessage() + ". Run the import again to go on");
    }
  }

  private void copy(Lines lines, long totalBytes, Importer importer) throws IOException {
    var bar = new ProgressBar(terminal(), quiet || json);
    long count = 0;
    try {
      for (String line; (line = lines.next()) != null; ) {
        importer.add(EventLine.parse(line, ++count).entry(), lines.number());
        bar.show(lines.bytesRead(), totalBytes, importer.events());
      }
    } catch (IllegalArgumentException bad) {
      importer.flush();
      stop(importer, Exit.REJECTED, lines.number(), String.valueOf(bad.getMessage()));
      return;
    }
    importer.flush();
    terminal().endProgress();
    if (importer.firstRefusedPlace() > 0) {
      exit = Exit.REJECTED;
      fail(
          importer.json("failed").put("line", importer.firstRefusedPlace()),
          "%s, line %d: its stream is deleted for good, or has events of its own that the line could remove. The other lines were read: %s"
              .formatted(file, importer.firstRefusedPlace(), importer.text()));
    } else {
      print(importer.json("done"), importer.text());
    }
  }

  private void stop(Importer importer, int code, long line, String cause) {
    exit = code;
    fail(
        importer.json(code == Exit.UNKNOWN ? "unknown" : "failed").put("line", line),
        "%s, line %d: %s. Before that line: %s".formatted(file, line, cause, importer.text()));
  }
}
