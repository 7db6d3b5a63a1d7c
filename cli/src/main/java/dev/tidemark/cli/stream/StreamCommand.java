package dev.tidemark.cli.stream;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.OutcomeOutput;
import dev.tidemark.cli.command.WaitOptions;
import dev.tidemark.cli.command.WriteOptions;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.v1.DeleteStreamRequest;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamInfo;
import dev.tidemark.v1.StreamMetadata;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "stream",
    description = "List streams, or describe, limit or delete one.",
    subcommands = {
      StreamCommand.Listing.class,
      StreamCommand.Info.class,
      StreamCommand.Metadata.class,
      StreamCommand.Delete.class
    })
public final class StreamCommand {
  private StreamCommand() {}

  abstract static class OnStream extends ClientCommand {
    @Parameters(paramLabel = "STREAM", description = "Its name.")
    String stream = "";
  }

  @Command(name = "list", description = "List the streams that exist, with their last revisions.")
  static final class Listing extends ClientCommand {
    @Option(
        names = "--prefix",
        paramLabel = "PREFIX",
        description =
            "Only names that start so. The system's streams need one that starts with $$.")
    String prefix = "";

    @Override
    public void run(TidemarkClient client) {
      client
          .listStreams(prefix)
          .forEach(
              stream ->
                  print(
                      new JsonObject()
                          .put("stream", stream.getName())
                          .put("last_revision", stream.getLastRevision()),
                      stream.getName() + "  " + stream.getLastRevision()));
    }
  }

  @Command(name = "info", description = "Show its state, last revision and metadata.")
  static final class Info extends OnStream {
    @Override
    public void run(TidemarkClient client) {
      StreamInfo info = client.retention().describe(stream);
      StreamMetadata metadata = info.getMetadata();
      var facts = new LinkedHashMap<String, String>();
      facts.put("last_revision", info.hasLastRevision() ? "" + info.getLastRevision() : "");
      facts.put("max_count", limit(metadata.getMaxCount()));
      facts.put("max_age_s", limit(metadata.getMaxAge().getSeconds()));
      facts.put("truncate_before", limit(metadata.getTruncateBefore()));
      facts.put("custom", metadata.getCustom());
      facts.put(
          "metadata_revision", info.hasMetadataRevision() ? "" + info.getMetadataRevision() : "");
      var asJson = new JsonObject().put("stream", stream).put("state", Formats.of(info.getState()));
      var text = new StringJoiner(", ").add(stream + " is " + Formats.of(info.getState()));
      facts.forEach(
          (name, value) -> {
            asJson.putCompacted(name, value.isEmpty() ? "null" : value);
            if (!value.isEmpty()) {
              text.add(name.replace("_s", " in seconds").replace('_', ' ') + " " + value);
            }
          });
      print(asJson, text.toString());
    }

    private static String limit(long value) {
      return value == 0 ? "" : Long.toString(value);
    }
  }

  @Command(
      name = "metadata",
      description = "Replace all of its metadata. What a limit has removed does not come back.")
  static final class Metadata extends OnStream {
    @Option(names = "--max-count", paramLabel = "N", description = "Keep only the last N events.")
    @Nullable Long maxCount;

    @Option(
        names = "--max-age",
        converter = Formats.ExactDuration.class,
        paramLabel = "DURATION",
        description = "Keep events for this long, such as 90s or 30d.")
    @Nullable Duration maxAge;

    @Option(
        names = "--truncate-before",
        paramLabel = "REVISION",
        description = "Remove the revisions below this.")
    long truncateBefore;

    @Option(names = "--custom", paramLabel = "JSON", description = "An object of your own.")
    String custom = "";

    @Option(
        names = "--expect",
        paramLabel = "any|none|exists|N",
        description = "What the metadata's own revision must be. Default: any.")
    String expect = "any";

    @Override
    public void run(TidemarkClient client) {
      var metadata =
          StreamMetadata.newBuilder()
              .setMaxCount(maxCount == null ? 0 : atLeast(1, "--max-count", maxCount))
              .setTruncateBefore(atLeast(0, "--truncate-before", truncateBefore))
              .setCustom(custom);
      if (maxAge != null) {
        metadata
            .getMaxAgeBuilder()
            .setSeconds(atLeast(1, "--max-age, in seconds,", maxAge.toSeconds()))
            .setNanos(maxAge.toNanosPart());
      }
      Receipt receipt =
          client.retention().setMetadata(stream, expectation(expect), metadata.build());
      print(OutcomeJson.of(receipt), "metadata " + OutcomeOutput.text(receipt));
    }
  }

  @Command(
      name = "delete",
      description = "Remove its events, and wait for its policy. It can be written again.")
  static final class Delete extends OnStream {
    @Option(names = "--tombstone", description = "It can never be read or written again.")
    boolean tombstone;

    @Mixin WriteOptions write = new WriteOptions();
    @Mixin WaitOptions wait = new WaitOptions();

    @Override
    public void run(TidemarkClient client) {
      var request =
          DeleteStreamRequest.newBuilder()
              .setStream(stream)
              .setExpectation(expectation(write.expect).message())
              .setTombstone(tombstone)
              .setPolicy(write.policy)
              .setCausedBy(wait.causedBy(this));
      if (wait.timeout != null) {
        request
            .getTimeoutBuilder()
            .setSeconds(wait.timeout.toSeconds())
            .setNanos(wait.timeout.toNanosPart());
      }
      // The revisions are the metadata stream's, which would only mislead.
      Receipt receipt =
          client.retention().delete(request.build()).toBuilder().clearRevisions().build();
      print(
          OutcomeJson.of(receipt),
          (tombstone ? "tombstone " : "deletion ") + OutcomeOutput.text(receipt));
    }
  }
}
