package dev.tidemark.cli.transfer;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.ProgressBar;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.kurrent.source.ConnectionString;
import dev.tidemark.v1.ImportRequest;
import io.grpc.StatusRuntimeException;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description =
        "Add the events of a JSON Lines file or a KurrentDB. Run it again after an interruption.")
public final class ImportCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "FILE",
      description = "As export prints it, or - for stdin.")
  String file = "";

  @Option(
      names = "--from",
      paramLabel = "URL",
      description =
          "Copy a running server instead, with its projections and groups: kurrentdb://[USER:PASSWORD@]HOST[:PORT][?tls=false].")
  @Nullable String from;

  @Option(
      names = "--follow",
      description =
          "With --from: go on copying new events, until stopped. Projections and groups come with a run without it.")
  boolean follow;

  @Option(names = "--restart", description = "With --from: read the source from its start again.")
  boolean restart;

  @Option(names = "--quiet", description = "Show no progress.")
  boolean quiet;

  @Override
  public void run(TidemarkClient client) {
    if (file.contains("://")) {
      throw usage("a connection string goes after --from");
    } else if (file.isEmpty() == (from == null)) {
      throw usage("give either FILE or --from");
    } else if (from != null) {
      copyServer(client, from);
    } else if (follow || restart) {
      throw usage("--follow and --restart need --from");
    } else {
      copyFile(client);
    }
  }

  private void copyServer(TidemarkClient client, String url) {
    ConnectionString source;
    try {
      source = new ConnectionString(url);
    } catch (IllegalArgumentException malformed) {
      throw usage("--from: " + malformed.getMessage());
    }
    var bookmark = new ImportBookmark(client, source);
    bookmark.load(restart);
    var copy =
        new ServerImport(
            source, client, bookmark, terminal(), new ProgressBar(terminal(), quiet || json));
    try {
      if (follow) {
        copy.follow();
      } else {
        copy.complete();
      }
    } catch (StatusRuntimeException e) {
      stop(
          copy,
          !ServerImport.isTransient(e),
          "cannot read " + source + ": " + ServerImport.describe(e));
      return;
    } catch (TidemarkException e) {
      stop(copy, e instanceof RejectedException, String.valueOf(e.getMessage()));
      return;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      stop(copy, false, "interrupted");
      return;
    }
    terminal().endProgress();
    if (copy.losses() > 0) {
      stop(
          copy,
          true,
          "the copy has reached the end, but %d of its events could not be kept as they were"
              .formatted(copy.losses()));
    } else if (copy.definitions.problems() > 0) {
      stop(copy, true, "the events are copied, but not all of the projections and groups");
    } else {
      print(copy.importer.json("done").put("losses", 0), copy.importer.text());
    }
  }

  private void stop(ServerImport copy, boolean isFinal, String cause) {
    exit = isFinal ? ExitCode.REJECTED : ExitCode.UNKNOWN;
    fail(
        copy.importer.json(isFinal ? "failed" : "unknown").put("losses", copy.losses()),
        "%s. In this run: %s%s"
            .formatted(
                cause, copy.importer.text(), isFinal ? "" : ". Run the import again to go on"));
  }

  private void copyFile(TidemarkClient client) {
    var importer = new Importer(client);
    try (InputStream in = file.equals("-") ? terminal().in : new FileInputStream(file)) {
      copy(new LineReader(in), file.equals("-") ? 0 : new File(file).length(), importer);
    } catch (FileNotFoundException e) {
      throw usage("cannot read " + e.getMessage());
    } catch (IOException e) {
      stop(
          importer,
          ExitCode.REJECTED,
          importer.donePlace() + 1,
          "cannot read it: " + e.getMessage());
    } catch (TidemarkException e) {
      stop(
          importer,
          e instanceof RejectedException ? ExitCode.REJECTED : ExitCode.UNKNOWN,
          importer.donePlace() + 1,
          e.getMessage() + ". Run the import again to go on");
    }
  }

  private void copy(LineReader lines, long totalBytes, Importer importer) throws IOException {
    var bar = new ProgressBar(terminal(), quiet || json);
    long count = 0;
    try (var schedules = new HeldSchedules()) {
      for (String line; (line = lines.next()) != null; ) {
        ImportRequest.Entry entry = EventLine.parse(line, ++count).entry();
        if (!schedules.hold(entry, lines.number())) {
          importer.add(entry, lines.number());
        }
        bar.show(lines.bytesRead(), totalBytes, importer.events());
      }
      schedules.sendTo(importer);
    } catch (IllegalArgumentException bad) {
      importer.flush();
      stop(importer, ExitCode.REJECTED, lines.number(), String.valueOf(bad.getMessage()));
      return;
    }
    importer.flush();
    terminal().endProgress();
    if (importer.firstRefusedPlace() > 0) {
      exit = ExitCode.REJECTED;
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
        importer.json(code == ExitCode.UNKNOWN ? "unknown" : "failed").put("line", line),
        "%s, line %d: %s. Before that line: %s".formatted(file, line, cause, importer.text()));
  }
}
