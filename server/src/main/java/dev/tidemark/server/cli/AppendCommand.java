package dev.tidemark.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.UnknownOutcomeException;
import dev.tidemark.server.json.Json;
import dev.tidemark.v1.Receipt;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "append", description = "Write an event, and wait for its policy.")
final class AppendCommand extends ClientCommand {
  /** Far past what a server accepts, so that endless input is refused and not gathered. */
  private static final int MAX_INPUT_BYTES = 16 << 20;

  @Parameters(index = "0", paramLabel = "STREAM", description = "The stream to write to.")
  String stream = "";

  @Parameters(index = "1", paramLabel = "TYPE", description = "The event's type.")
  String type = "";

  @Parameters(index = "2", paramLabel = "DATA", description = "One JSON value, or - for stdin.")
  String data = "";

  @Option(
      names = "--id",
      paramLabel = "UUID",
      description = "The event's id. Repeating an append with the same id writes nothing.")
  @Nullable String id;

  @Option(
      names = "--expect",
      paramLabel = "any|none|exists|N",
      description = "What the stream must be; N is its last revision. Default: any.")
  String expect = "any";

  @Option(
      names = "--policy",
      paramLabel = "NAME",
      description = "The policy to wait for, or none. Default: chosen by the stream's prefix.")
  String policy = "";

  @Mixin WaitOptions wait = new WaitOptions();

  @Option(names = "--tag", paramLabel = "TAG", description = "A tag. May be repeated.")
  List<String> tags = new ArrayList<>();

  @Option(names = "--metadata", paramLabel = "TEXT", description = "Stored beside the data.")
  String metadata = "";

  @Option(
      names = "--event-time",
      paramLabel = "TIME",
      description = "When it happened, such as 2026-01-31T12:00:00Z.")
  @Nullable String eventTime;

  @Option(names = "--content-type", paramLabel = "TYPE", description = "Default: application/json.")
  String contentType = "";

  @Override
  void run(TidemarkClient client) {
    Expect expectation = expectation();
    NewEvent event = event();
    id = event.id().toString();
    Append append =
        Append.to(stream, expectation, event)
            .withPolicy(policy)
            .withCausedBy(wait.causedBy(terminal()));
    Receipt receipt =
        client.append(wait.timeout == null ? append : append.withTimeout(wait.timeout));
    print(Outcomes.json(receipt).put("id", id), Outcomes.text(receipt));
  }

  @Override
  void report(TidemarkException failure) {
    if (failure instanceof UnknownOutcomeException) {
      var outcome = new Json().put("outcome", "unknown").put("id", id);
      fail(outcome, failure.getMessage() + " Use --id " + id);
    } else {
      super.report(failure);
    }
  }

  private Expect expectation() {
    return switch (expect) {
      case "any" -> Expect.any();
      case "none" -> Expect.none();
      case "exists" -> Expect.exists();
      default -> {
        if (!expect.matches("[0-9]{1,18}")) {
          throw usage("--expect takes any, none, exists or a revision, not '" + expect + "'");
        }
        yield Expect.revision(Long.parseLong(expect));
      }
    };
  }

  private NewEvent event() {
    NewEvent event =
        NewEvent.of(type, contentType, data.equals("-") ? input() : data.getBytes(UTF_8))
            .withTags(tags.toArray(String[]::new))
            .withMetadata(metadata.getBytes(UTF_8));
    if (id != null) {
      // UUID.fromString alone would take 1-2-3-4-5.
      if (!id.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
        throw usage("--id takes a UUID, not '" + id + "'");
      }
      event = event.withId(UUID.fromString(id));
    }
    try {
      return eventTime == null
          ? event
          : event.withEventTime(OffsetDateTime.parse(eventTime).toInstant());
    } catch (DateTimeParseException malformed) {
      throw usage("--event-time takes a time like 2026-01-31T12:00:00Z, not '" + eventTime + "'");
    }
  }

  private byte[] input() {
    try {
      byte[] bytes = terminal().in.readNBytes(MAX_INPUT_BYTES + 1);
      if (bytes.length > MAX_INPUT_BYTES) {
        throw new CommandFailedException("stdin holds over 16 MiB, but an event's limit is 1 MiB");
      }
      return bytes;
    } catch (IOException unreadable) {
      throw new CommandFailedException("cannot read stdin: " + unreadable.getMessage());
    }
  }
}
