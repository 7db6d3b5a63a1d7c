package dev.tidemark.cli.transfer;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.EventFilterOptions;
import dev.tidemark.cli.terminal.ProgressBar;
import dev.tidemark.client.EventReader;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.node.json.EventJson;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "export",
    description = "Print the log as JSON Lines for import, without its removed events.")
public final class ExportCommand extends ClientCommand {
  @Option(
      names = "--after",
      paramLabel = "POSITION",
      description = "Go on after an earlier export, whose last line has this position.")
  long after;

  @Option(names = "--quiet", description = "Show no progress.")
  boolean quiet;

  @Option(names = "--stale", description = "Accept whatever the node has, even without a quorum.")
  boolean stale;

  @Mixin EventFilterOptions filter = new EventFilterOptions();

  @Override
  public boolean staysOnGivenNodes() {
    return stale;
  }

  @Override
  public void run(TidemarkClient client) {
    json = false; // A failure must not end up among the events.
    var bar = new ProgressBar(terminal(), quiet);
    long count = 0;
    long schedules = 0;
    Read read =
        Read.all()
            .withKeyDeletions()
            .from(atLeast(0, "--after", after) + 1)
            .withFilter(filter.filter());
    try (EventReader events = client.scan(stale ? read.allowStale() : read)) {
      for (Event event : events) {
        // The record of erasures names positions, which mean nothing in another log.
        if (!ErasureEvents.isOwn(event.getStream())) {
          terminal().print(EventJson.exact(event).toString());
          schedules += SideStreams.putsSchedule(event.getStream(), event.getType()) ? 1 : 0;
          bar.show(event.getPosition() - after, events.head() - after, ++count);
        }
      }
      terminal().flush();
      if (!filter.filter().equals(Filter.getDefaultInstance())) {
        warnOfSchedules(client, schedules);
      }
      if (!quiet) {
        terminal().printNote("exported " + count + " events, through position " + events.head());
      }
    }
  }

  /** Schedules are kept in streams of their own, which a filter for their subjects passes over. */
  private void warnOfSchedules(TidemarkClient client, long exported) {
    Filter given = filter.filter();
    var pending = Filter.newBuilder().addTypes(SideStreams.SCHEDULED);
    given.getStreamsList().forEach(name -> pending.addStreams(schedulesOf(name)));
    given.getStreamPrefixesList().forEach(prefix -> pending.addStreamPrefixes(schedulesOf(prefix)));
    Read read = Read.all().from(after + 1).withFilter(pending.build()).withLimit(exported + 1);
    long found = 0;
    try (EventReader events = client.scan(stale ? read.allowStale() : read)) {
      for (Event event : events) {
        found += SideStreams.holdsSchedules(event.getStream()) ? 1 : 0;
      }
    } catch (TidemarkException unanswered) {
      terminal()
          .printWarning(
              "a filter may leave out pending schedules, and the check for them failed: "
                  + unanswered.getMessage());
    }
    if (found > exported) {
      terminal()
          .printWarning(
              "the filter leaves out pending schedules. They are in the streams that begin with %s, which --stream-prefix can select"
                  .formatted(SideStreams.SCHEDULES_PREFIX));
    }
  }

  private static String schedulesOf(String stream) {
    return SideStreams.holdsSchedules(stream) ? stream : SideStreams.SCHEDULES_PREFIX + stream;
  }
}
