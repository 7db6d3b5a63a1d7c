package dev.tidemark.cli.stream;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.MatchConverter;
import dev.tidemark.cli.command.OutcomeOutput;
import dev.tidemark.cli.command.WaitOptions;
import dev.tidemark.cli.command.WriteOptions;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.Match;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.UnknownOutcomeException;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.v1.Receipt;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "append", description = "Write an event, and wait for its policy.")
public final class AppendCommand extends ClientCommand {
  @Parameters(index = "0", paramLabel = "STREAM", description = "The stream to write to.")
  String stream = "";

  @Parameters(index = "1", paramLabel = "TYPE", description = "The event's type.")
  String type = "";

  @Parameters(index = "2", paramLabel = "DATA", description = "One JSON value, or - for stdin.")
  String data = "";

  @Mixin EventOptions options = new EventOptions();
  @Mixin WriteOptions write = new WriteOptions();
  @Mixin WaitOptions wait = new WaitOptions();

  @Option(
      names = "--fail-if",
      paramLabel = MatchConverter.LABEL,
      converter = MatchConverter.class,
      description =
          "Reject it if an event has any of these types and all of these tags. Repeat it for OR.")
  List<Match> failIf = new ArrayList<>();

  @Option(
      names = "--after",
      paramLabel = "POSITION",
      description = "Only later events count for --fail-if. See read --head.")
  @Nullable Long after;

  @Option(
      names = "--ack",
      paramLabel = "quorum|local",
      description = "With local, a node without a leader accepts it alone. Default: quorum.")
  String ack = "quorum";

  @Option(
      names = "--copies",
      paramLabel = "W",
      description = "With --ack local: send it to every server, and wait for W to accept it.")
  @Nullable Integer copies;

  @Option(
      names = "--return",
      paramLabel = "PROJECTION",
      description =
          "Wait for it too, and print its rows for the keys that the event goes to. May be repeated.")
  List<String> returning = new ArrayList<>();

  private String id = "";

  @Override
  public void run(TidemarkClient client) {
    Expect expectation = expectation(write.expect);
    byte[] bytes = EventOptions.bytesOf(data, terminal());
    NewEvent event = options.event(this, type, bytes);
    HandlerRun once = HandlerRun.current(this);
    if (once == null || options.id != null) {
      append(client, expectation, event, once != null);
      return;
    }
    UUID derived = once.claimId(stream, type, bytes);
    try {
      append(client, expectation, event.withId(derived), true);
    } catch (RejectedException rejection) {
      once.giveBack(derived, bytes, rejection);
      throw rejection;
    }
  }

  private void append(
      TidemarkClient client, Expect expectation, NewEvent event, boolean repeatsById) {
    id = event.id().toString();
    Append append =
        Append.to(stream, expectation, event)
            .withPolicy(write.policy)
            .withCausedBy(wait.causedBy(this));
    for (String projection : returning) {
      append = append.returning(projection);
    }
    append = repeatsById ? append.withRepeatsById() : append;
    Receipt receipt =
        send(
            client,
            withCondition(wait.timeout == null ? append : append.withTimeout(wait.timeout)));
    exit = receipt.getOutcome() == Receipt.Outcome.ACCEPTED ? ExitCode.ACCEPTED : ExitCode.OK;
    JsonObject outcome = OutcomeJson.of(receipt).put("id", id);
    print(
        returning.isEmpty() ? outcome : OutcomeJson.withRows(outcome, receipt),
        OutcomeOutput.text(receipt));
    if (!json) {
      printRows(receipt);
    }
  }

  private void printRows(Receipt receipt) {
    for (Receipt.Row row : receipt.getRowsList()) {
      terminal()
          .print(
              row.getProjection()
                  + "  "
                  + row.getKey()
                  + "  "
                  + (row.hasState() ? row.getState() : "(no row)"));
    }
    if (receipt.getRowsCut()) {
      terminal()
          .printNote("some rows are left out, such as those beyond 1,000 or 256 KiB: query them");
    }
  }

  @Override
  public void report(TidemarkException failure) {
    if (failure instanceof UnknownOutcomeException) {
      var outcome = new JsonObject().put("outcome", "unknown").put("id", id);
      fail(outcome, failure.getMessage() + " Use --id " + id);
    } else {
      super.report(failure);
    }
  }

  private Append withCondition(Append append) {
    if (after != null && failIf.isEmpty()) {
      throw usage("--after goes with --fail-if");
    }
    long from = after == null ? 0 : atLeast(0, "--after", after);
    return failIf.stream()
        .reduce(Match::or)
        .map(match -> append.failIf(match, from))
        .orElse(append);
  }

  private Receipt send(TidemarkClient client, Append append) {
    if (!ack.equals("local") && (!ack.equals("quorum") || copies != null)) {
      throw usage("--ack takes quorum or local, and --copies goes with local");
    }
    try {
      return copies != null
          ? client.appendToNodes(append, copies)
          : client.append(ack.equals("local") ? append.withLocalAck() : append);
    } catch (IllegalArgumentException invalid) {
      throw usage("--" + invalid.getMessage());
    }
  }
}
