package dev.tidemark.cli.stream;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.OutcomeOutput;
import dev.tidemark.cli.command.WaitOptions;
import dev.tidemark.client.Await;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.v1.Receipt;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "await", description = "Wait for a policy to hold for an append that is written.")
public final class AwaitCommand extends ClientCommand {
  @Parameters(index = "0", paramLabel = "POLICY", description = "The policy to wait for.")
  String policy = "";

  @Parameters(index = "1", paramLabel = "POSITION", description = "A position of the append.")
  long position;

  @Mixin WaitOptions wait = new WaitOptions();

  @Override
  public void run(TidemarkClient client) {
    Await await =
        Await.of(policy, atLeast(0, "POSITION", position)).withCausedBy(wait.causedBy(this));
    Receipt receipt = client.await(wait.timeout == null ? await : await.withTimeout(wait.timeout));
    print(OutcomeJson.of(receipt), OutcomeOutput.text(receipt));
  }
}
