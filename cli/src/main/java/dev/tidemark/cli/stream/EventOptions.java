package dev.tidemark.cli.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.client.NewEvent;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that describe an event to write. */
final class EventOptions {
  /** Far above what a server accepts. It keeps endless input from filling the memory. */
  private static final int MAX_INPUT_BYTES = 16 << 20;

  @Option(
      names = "--id",
      paramLabel = "UUID",
      description = "The event's id. Repeating an append with the same id writes nothing.")
  @Nullable String id;

  @Option(names = "--tag", paramLabel = "TAG", description = "A tag. May be repeated.")
  List<String> tags = new ArrayList<>();

  @Option(names = "--metadata", paramLabel = "TEXT", description = "Stored beside the data.")
  String metadata = "";

  @Option(
      names = "--event-time",
      paramLabel = "TIME",
      description = "When it happened, such as 2026-01-31T12:00:00Z.")
  @Nullable Instant eventTime;

  @Option(names = "--content-type", paramLabel = "TYPE", description = "Default: application/json.")
  String contentType = "";

  @Option(
      names = "--key",
      paramLabel = "KEY",
      description = "Its key in a compacted stream. The type $keyDeleted removes the key.")
  @Nullable String key;

  NewEvent event(ClientCommand command, String type, byte[] bytes) {
    NewEvent event =
        NewEvent.of(type, contentType, bytes)
            .withTags(tags.toArray(String[]::new))
            .withMetadata(metadata.getBytes(UTF_8));
    if (key != null) {
      event = event.withKey(key);
    }
    if (id != null) {
      // UUID.fromString alone would take 1-2-3-4-5.
      if (!id.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
        throw command.usage("--id takes a UUID, not '" + id + "'");
      }
      event = event.withId(UUID.fromString(id));
    }
    return eventTime == null ? event : event.withEventTime(eventTime);
  }

  /** The argument DATA, or standard input if that is a dash. */
  static byte[] bytesOf(String data, Terminal terminal) {
    if (!data.equals("-")) {
      return data.getBytes(UTF_8);
    }
    try {
      byte[] bytes = terminal.in.readNBytes(MAX_INPUT_BYTES + 1);
      if (bytes.length > MAX_INPUT_BYTES) {
        throw new CommandFailedException("stdin holds over 16 MiB, but an event's limit is 1 MiB");
      }
      return bytes;
    } catch (IOException unreadable) {
      throw new CommandFailedException("cannot read stdin: " + unreadable.getMessage());
    }
  }
}
