package dev.tidemark.cli.storage;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.client.Retention;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.node.json.EventJson;
import dev.tidemark.v1.Erasure;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "erasures", description = "List the erasures, newest first, or show one in full.")
public final class ErasuresCommand extends ClientCommand {
  private static final int PAGE = 100;

  @Parameters(paramLabel = "POSITION", arity = "0..1", description = "The erasure to show.")
  @Nullable Long position;

  @Option(
      names = "--tag",
      paramLabel = "TAG",
      description = "Only the erasures of this tag, which are found by its hash.")
  @Nullable String tag;

  @Option(
      names = "--stream",
      paramLabel = "STREAM",
      description = "Only the erasures of this stream.")
  @Nullable String stream;

  @Override
  public void run(TidemarkClient client) {
    if (position == null) {
      list(client.retention());
      return;
    }
    Erasure erasure =
        client
            .retention()
            .erasure(atLeast(1, "POSITION", position))
            .orElseThrow(
                () -> new CommandFailedException("there is no erasure at position " + position));
    if (json) {
      terminal().print(ErasureOutput.json(erasure).toString());
      return;
    }
    terminal()
        .print(
            "ordered at "
                + EventJson.iso(erasure.getTime())
                + (erasure.getUser().isEmpty() ? "" : " by " + erasure.getUser()));
    if (erasure.hasFinishTime()) {
      List<String> nodes = erasure.getNodesList().stream().map(Erasure.Node::getId).toList();
      terminal()
          .print(
              "finished at "
                  + EventJson.iso(erasure.getFinishTime())
                  + " on "
                  + String.join(", ", nodes));
    }
    ErasureOutput.print(terminal(), erasure, ErasureOutput.subject(erasure));
  }

  private void list(Retention retention) {
    var table = new Table("POSITION", "TIME", "USER", "WHAT", "EVENTS", "OPTIONS", "OUTCOME");
    for (List<Erasure> page = retention.erasures(0, PAGE); !page.isEmpty(); ) {
      page.stream().filter(this::isWanted).forEach(erasure -> show(erasure, table));
      long before = page.get(page.size() - 1).getPosition() - 1;
      page = before == 0 ? List.of() : retention.erasures(before, PAGE);
    }
    if (!json) {
      table.print(terminal(), "no erasures");
    }
  }

  private boolean isWanted(Erasure erasure) {
    return (tag == null || IndexKey.tag(tag).toHex().equals(erasure.getTagHash()))
        && (stream == null || stream.equals(erasure.getStream()));
  }

  private void show(Erasure erasure, Table table) {
    if (json) {
      terminal().print(ErasureOutput.json(erasure).toString());
      return;
    }
    String options =
        (erasure.getKeepFacts() ? "keep-facts " : "")
            + (erasure.getEverywhere() ? "everywhere" : "");
    table.row(
        erasure.getPosition(),
        EventJson.iso(erasure.getTime()),
        erasure.getUser(),
        ErasureOutput.subject(erasure),
        erasure.getEvents(),
        options.strip(),
        ErasureOutput.outcome(erasure));
  }
}
