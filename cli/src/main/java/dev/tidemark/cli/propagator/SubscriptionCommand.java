package dev.tidemark.cli.propagator;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.command.ErasureOption;
import dev.tidemark.cli.command.EventFilterOptions;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.PutSubscriptionRequest;
import dev.tidemark.v1.RetryFor;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "subscription",
    description = "Define and operate named subscriptions.",
    subcommands = {
      SubscriptionCommand.Put.class,
      SubscriptionCommand.Replace.class,
      PropagatorCommand.Listing.class,
      PropagatorCommand.Pause.class,
      PropagatorCommand.Resume.class,
      PropagatorCommand.Reset.class,
      PropagatorCommand.Delete.class
    })
public final class SubscriptionCommand {
  private SubscriptionCommand() {}

  @Command(name = "put", description = "Create a subscription, or replace its options.")
  static final class Put extends PropagatorCommand.Put {
    @Mixin EventFilterOptions filter = new EventFilterOptions();
    @Mixin ErasureOption erasures = new ErasureOption();

    @Option(
        names = "--retry-for",
        paramLabel = RetryForConverter.LABEL,
        converter = RetryForConverter.class,
        description =
            "Try a failed event again, with backoff, for this long. Default: three tries.")
    RetryFor retryFor = RetryFor.getDefaultInstance();

    @Option(
        names = "--handler-timeout",
        paramLabel = "DURATION",
        description = "Detach a consumer that holds one event for this long. Default: never.")
    Duration handlerTimeout = Duration.ZERO;

    @Option(
        names = "--parallel",
        paramLabel = "N",
        description = "Handle up to N streams side by side, each in order. Default: 1.")
    int parallel = 1;

    @Option(
        names = "--filter-from",
        paramLabel = "POSITION|next",
        description = "Let the filter change. The new one holds from this position on.")
    @Nullable String filterFrom;

    @Override
    public void run(TidemarkClient client) {
      atLeast(1, "--parallel", parallel);
      var request =
          PutSubscriptionRequest.newBuilder()
              .setName(name)
              .setFilter(erasures.addTo(filter.filter()))
              .setOnError(onError());
      request
          .getOptionsBuilder()
          .setRetryFor(retryFor)
          .setHandlerTimeout(Formats.message(handlerTimeout))
          .setParallel(parallel);
      if (filterFrom == null) {
        client.admin().putSubscription(request.build());
        stored();
        return;
      }
      client.admin().putSubscription(request.setFilterFrom(position(filterFrom)).build());
      long from = Math.max(1, find(client, name).getFilterFrom());
      print(
          new JsonObject().put("outcome", "done").put("name", name).put("filter_from", from),
          "subscription \"" + name + "\" stored; its filter holds from position " + from);
    }

    private long position(String text) {
      if (!text.matches("next|[1-9][0-9]{0,17}")) {
        throw usage("--filter-from takes a position or next, not '" + text + "'");
      }
      return text.equals("next") ? 0 : Long.parseLong(text);
    }
  }

  @Command(
      name = "replace",
      description = "Let NEW catch up, and then move every policy from OLD to it.")
  static final class Replace extends ClientCommand {
    private static final long POLL_MILLIS = 200;

    @Parameters(
        index = "0",
        paramLabel = "OLD",
        description = "The subscription that policies name.")
    String old = "";

    @Parameters(index = "1", paramLabel = "NEW", description = "The one that takes its place.")
    String successor = "";

    @Option(names = "--wait", description = "Return only once the policies have moved.")
    boolean waits;

    @Option(names = "--cancel", description = "Call it off, if it is still under way.")
    boolean cancels;

    @Override
    public void run(TidemarkClient client) {
      if (cancels && waits) {
        throw usage("--cancel and --wait do not go together");
      } else if (cancels) {
        client.admin().cancelReplacement(old, successor);
        done(successor, "\"%s\" is not replacing \"%s\"".formatted(successor, old));
        return;
      }
      client.admin().replaceSubscription(old, successor);
      if (!find(client, old).getFilter().equals(find(client, successor).getFilter())) {
        terminal()
            .printNote(
                "the two have different filters, and \"%s\" passes every event that its own leaves out"
                    .formatted(successor));
      }
      if (!waits && find(client, successor).hasReplacement()) {
        done(successor, "\"%s\" replaces \"%s\" once it has caught up".formatted(successor, old));
        return;
      }
      awaitEnd(client);
      if (find(client, old).getPoliciesCount() > 0) {
        throw new CommandFailedException("the replacement has been called off");
      }
      done(successor, "\"%s\" has replaced \"%s\" in every policy".formatted(successor, old));
    }

    private void awaitEnd(TidemarkClient client) {
      String told = "";
      for (Propagator now = find(client, successor);
          now.hasReplacement();
          now = find(client, successor)) {
        if (now.hasFault()) {
          throw new CommandFailedException(
              "\"%s\" is faulted on event %d: %s. The replacement goes on once that is mended"
                  .formatted(successor, now.getFault().getPosition(), now.getFault().getError()));
        }
        String stage = PropagatorOutput.replacement(now);
        if (!stage.equals(told) && !json) {
          told = stage;
          terminal().printNote(stage);
        }
        LockSupport.parkNanos(MILLISECONDS.toNanos(POLL_MILLIS));
      }
    }
  }

  private static Propagator find(TidemarkClient client, String name) {
    return client.admin().listPropagators().stream()
        .filter(one -> one.getName().equals(name))
        .findAny()
        .orElseThrow(() -> new CommandFailedException("\"" + name + "\" has been deleted"));
  }
}
