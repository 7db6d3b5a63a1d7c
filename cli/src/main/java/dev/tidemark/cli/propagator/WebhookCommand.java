package dev.tidemark.cli.propagator;

import dev.tidemark.cli.command.ErasureOption;
import dev.tidemark.cli.command.EventFilterOptions;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.PutWebhookRequest;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "webhook",
    description = "Define and operate subscriptions that the leader posts to a URL.",
    subcommands = {
      WebhookCommand.Put.class,
      PropagatorCommand.Listing.class,
      PropagatorCommand.Pause.class,
      PropagatorCommand.Resume.class,
      PropagatorCommand.Reset.class,
      PropagatorCommand.Delete.class
    })
public final class WebhookCommand {
  /** Not an option, since any user of a machine can read a command line. */
  private static final String SECRET_VARIABLE = "TIDEMARK_WEBHOOK_SECRET";

  private WebhookCommand() {}

  @Command(
      name = "put",
      description =
          "Create a webhook that signs with $"
              + SECRET_VARIABLE
              + ", or change all but its filter.")
  static final class Put extends PropagatorCommand.Put {
    @Parameters(
        index = "1",
        paramLabel = "URL",
        description = "Where to post; see serve --webhook-allow.")
    String url = "";

    @Option(
        names = "--after",
        paramLabel = "POSITION",
        description = "Where a new webhook begins. Default: 0, the start of the log.")
    long after;

    @Option(
        names = "--without-quorum",
        description =
            "Also post events as soon as a node accepts them with --ack local, so perhaps twice.")
    boolean withoutQuorum;

    @Mixin EventFilterOptions filter = new EventFilterOptions();
    @Mixin ErasureOption erasures = new ErasureOption();

    @Override
    public void run(TidemarkClient client) {
      String secret = terminal().variable(SECRET_VARIABLE);
      if (secret.isEmpty()) {
        throw usage("set " + SECRET_VARIABLE + " to the secret that signs the requests");
      }
      client
          .admin()
          .onWarning(terminal()::printWarning)
          .putWebhook(
              PutWebhookRequest.newBuilder()
                  .setName(name)
                  .setFilter(erasures.addTo(filter.filter()))
                  .setUrl(url)
                  .setSecret(secret)
                  .setAfter(atLeast(0, "--after", after))
                  .setOnError(onError())
                  .setWithoutQuorum(withoutQuorum)
                  .build());
      stored();
    }
  }
}
