package dev.tidemark.cli.propagator;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.command.ErasureOption;
import dev.tidemark.cli.command.EventFilterOptions;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupInfo;
import dev.tidemark.v1.RetryFor;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "group",
    description = "Define and operate consumer groups, whose members share events.",
    subcommands = {
      GroupCommand.Put.class,
      PropagatorCommand.Listing.class,
      PropagatorCommand.Pause.class,
      PropagatorCommand.Resume.class,
      PropagatorCommand.Reset.class,
      PropagatorCommand.Delete.class
    })
public final class GroupCommand {
  private GroupCommand() {}

  @Command(name = "put", description = "Create a group, or change all but what it selects.")
  static final class Put extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The name that policies use.")
    String name = "";

    @Option(
        names = "--strategy",
        paramLabel = "round-robin|single|pinned|pinned-by-correlation",
        description =
            "Who gets which event: round-robin (the default), single, pinned, which keeps each stream in order, or pinned-by-correlation.")
    String strategy = "round-robin";

    @Option(names = "--from-end", description = "Leave out the events so far.")
    boolean fromEnd;

    @Option(
        names = "--message-timeout",
        paramLabel = "DURATION",
        description = "How long a member may take over an event. Default: 30s.")
    Duration timeout = Duration.ofSeconds(30);

    @Option(
        names = "--max-retries",
        paramLabel = "N",
        description = "An event is parked after so many. Default: 10.")
    int maxRetries = 10;

    @Option(
        names = "--retry-for",
        paramLabel = RetryForConverter.LABEL,
        converter = RetryForConverter.class,
        description =
            "Try a failed event again, with backoff, for this long, and not --max-retries times.")
    RetryFor retryFor = RetryFor.getDefaultInstance();

    @Mixin EventFilterOptions filter = new EventFilterOptions();
    @Mixin ErasureOption erasures = new ErasureOption();

    @Override
    public void run(TidemarkClient client) {
      var group =
          Group.newBuilder()
              .setName(name)
              .setFilter(erasures.addTo(filter.filter()))
              .setFromEnd(fromEnd)
              .setMaxRetries(maxRetries)
              .setRetryFor(retryFor)
              .setMessageTimeout(Formats.message(timeout));
      group.setStrategy(
          Stream.of(
                  Group.Strategy.ROUND_ROBIN,
                  Group.Strategy.SINGLE,
                  Group.Strategy.PINNED,
                  Group.Strategy.PINNED_BY_CORRELATION)
              .filter(known -> Formats.of(known).equals(strategy))
              .findAny()
              .orElseThrow(
                  () ->
                      usage(
                          "--strategy takes round-robin, single, pinned or pinned-by-correlation, not '"
                              + strategy
                              + "'")));
      Optional<Group> old =
          client.admin().listGroups().stream()
              .map(GroupInfo::getGroup)
              .filter(each -> each.getName().equals(name))
              .findAny();
      if (old.isEmpty()) {
        client.admin().createGroup(group.build());
      } else if (old.get().getFilter().toBuilder()
          .clearErasures()
          .build()
          .equals(filter.filter())) {
        client
            .admin()
            .updateGroup(
                group
                    .putAllLabels(old.get().getLabelsMap())
                    .setResolveLinks(old.get().getResolveLinks())
                    .setMaxMembers(old.get().getMaxMembers())
                    .build());
      } else {
        throw new CommandFailedException(
            "group \""
                + name
                + "\" has another filter, and a filter cannot change; delete it first");
      }
      done(name, "group \"" + name + "\" stored");
    }
  }
}
