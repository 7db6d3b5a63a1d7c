package dev.tidemark.cli.command;

import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.client.Admin;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.PreviewRebuildRequest;
import picocli.CommandLine.Option;

/**
 * For commands that make a projection fold events again. A person is asked about a loss, and a
 * script is warned.
 */
public final class LossOptions {
  @Option(
      names = "--yes",
      description = "Do not ask if a projection would lose what removed events have added.")
  boolean yes;

  /** Returns what to make the change with. Throws if the answer is no. */
  public Admin confirm(
      TidemarkClient client, Terminal terminal, PreviewRebuildRequest.Builder about) {
    String loss = terminal.interactive && !yes ? preview(client, about.build()) : "";
    if (loss.isEmpty()) {
      return client.admin().onWarning(terminal::printWarning);
    }
    terminal.printWarning(loss);
    if (!terminal.confirm("Go on?")) {
      throw new CommandFailedException("nothing was changed");
    }
    return client.admin().onWarning(toldAlready -> {});
  }

  private static String preview(TidemarkClient client, PreviewRebuildRequest about) {
    try {
      return client.admin().previewRebuild(about);
    } catch (RejectedException refused) {
      return ""; // A node of the first release cannot tell. Any other cause refuses the change too.
    }
  }
}
