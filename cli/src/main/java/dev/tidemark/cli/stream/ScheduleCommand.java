package dev.tidemark.cli.stream;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.Schedule;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.UnknownOutcomeException;
import dev.tidemark.client.internal.DerivedIds;
import dev.tidemark.node.json.EventJson;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.ScheduledEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "schedule",
    description = "Have the server append an event later.",
    subcommands = {
      ScheduleCommand.Put.class,
      ScheduleCommand.Cancel.class,
      ScheduleCommand.Pending.class
    })
public final class ScheduleCommand {
  private ScheduleCommand() {}

  @Command(name = "put", description = "Schedule an event, in place of a pending one of that name.")
  static final class Put extends ClientCommand {
    @Parameters(
        index = "0",
        paramLabel = "NAME",
        description = "The name to cancel or replace it by.")
    String name = "";

    @Parameters(index = "1", paramLabel = "STREAM", description = "The stream to write to.")
    String stream = "";

    @Parameters(index = "2", paramLabel = "TYPE", description = "The event's type.")
    String type = "";

    @Parameters(index = "3", paramLabel = "DATA", description = "One JSON value, or - for stdin.")
    String data = "";

    @Option(
        names = "--at",
        paramLabel = "TIME",
        description = "When, such as 2030-01-31T12:00:00Z.")
    @Nullable Instant at;

    @Option(
        names = "--in",
        converter = Formats.ExactDuration.class,
        paramLabel = "DURATION",
        description = "How long from now, such as 10s or 2d.")
    @Nullable Duration delay;

    @Mixin EventOptions options = new EventOptions();

    private String id = "";

    @Override
    public void run(TidemarkClient client) {
      if ((at == null) == (delay == null)) {
        throw usage("give either --at or --in");
      }
      byte[] bytes = EventOptions.bytesOf(data, terminal());
      NewEvent event = options.event(this, type, bytes);
      HandlerRun once = HandlerRun.current(this);
      if (once == null || options.id != null) {
        put(client, event);
        return;
      }
      UUID derived = once.claimId(DerivedIds.ofSchedules(stream), type, bytes);
      try {
        put(client, event.withId(derived));
      } catch (RejectedException rejection) {
        once.giveBack(derived, bytes, rejection);
        throw rejection;
      }
    }

    private void put(TidemarkClient client, NewEvent event) {
      id = event.id().toString();
      Receipt receipt =
          client
              .schedules()
              .put(
                  at != null
                      ? Schedule.of(name, stream, event, at)
                      : Schedule.of(name, stream, event, Objects.requireNonNull(delay)));
      print(
          new JsonObject()
              .put("outcome", "done")
              .put("name", name)
              .put("id", id)
              .put("position", receipt.getPosition())
              .put("replayed", receipt.getReplayed()),
          "schedule \"" + name + (receipt.getReplayed() ? "\" was stored already" : "\" stored"));
    }

    @Override
    public void report(TidemarkException failure) {
      if (failure instanceof UnknownOutcomeException) {
        fail(
            new JsonObject().put("outcome", "unknown").put("id", id),
            failure.getMessage() + " Use --id " + id);
      } else {
        super.report(failure);
      }
    }
  }

  @Command(
      name = "cancel",
      description = "Cancel a schedule. It fails if none of that name is pending.")
  static final class Cancel extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The schedule's name.")
    String name = "";

    @Override
    public void run(TidemarkClient client) {
      if (!client.schedules().cancel(name)) {
        throw new CommandFailedException(
            "no schedule \""
                + name
                + "\" is pending: it was never put, or has been appended or cancelled");
      }
      done(name, "schedule \"" + name + "\" cancelled");
    }
  }

  @Command(name = "list", description = "Print the pending schedules, the next one first.")
  static final class Pending extends ClientCommand {
    @Option(names = "--prefix", paramLabel = "P", description = "Only names that begin so.")
    String prefix = "";

    @Option(names = "--limit", paramLabel = "N", description = "The most to print.")
    long limit = Long.MAX_VALUE;

    @Override
    public void run(TidemarkClient client) {
      Iterator<ScheduledEvent> pending =
          client.schedules().list(prefix).limit(atLeast(1, "--limit", limit)).iterator();
      if (!pending.hasNext() && !json) {
        terminal().printNote("no schedules are pending");
      }
      pending.forEachRemaining(this::show);
    }

    private void show(ScheduledEvent schedule) {
      var given = schedule.getEvent();
      Event.Builder event =
          Event.newBuilder()
              .setStream(schedule.getStream())
              .setId(given.getId())
              .setType(given.getType())
              .setData(given.getData())
              .setMetadata(given.getMetadata())
              .addAllTags(given.getTagsList())
              .setContentType(given.getContentType());
      if (given.hasEventTime()) {
        event.setEventTime(given.getEventTime());
      }
      String time = EventJson.iso(schedule.getAt());
      print(
          new JsonObject()
              .put("name", schedule.getName())
              .put("at", time)
              .put("event", EventJson.of(event.build())),
          String.join(
              "  ",
              time,
              schedule.getName(),
              schedule.getStream(),
              given.getType(),
              EventText.data(event.build())));
    }
  }
}
