package dev.tidemark.cli.released;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cli.NodeWithoutQuorum;
import dev.tidemark.cli.OneNode;
import dev.tidemark.cli.archive.SecondReleaseData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Writes what {@link ReleasedDataTest} opens. docs/contributing.md has the command. */
@EnabledIfSystemProperty(named = "fixture", matches = ".+")
class DataFixtureWriter {
  private static final String SEALED =
      """
      projection put counts -
      subscription put billing --stream-prefix order-
      group put packers --stream-prefix order- --strategy pinned --max-retries 3
      policy put checkout --all counts --timeout 40s --streams order-,sensor-
      compaction start price-
      append order-1 Placed {"total":30} --expect none --tag customer:ada --metadata {"by":"web"} --event-time 2020-01-02T03:04:05Z --id 00000000-0000-7000-8000-000000000001
      append order-1 Noted plain --expect 0 --content-type text/plain
      subscribe --name billing --until-caught-up
      append sensor-1 Sampled "reclaimed"
      append sensor-1 Sampled 2
      append sensor-1 Sampled 3
      stream metadata sensor-1 --max-count 2 --custom {"unit":"K"}
      append price-eu Set 990 --key sku-1
      append price-eu Set 500 --key sku-2
      append price-eu Set 995 --key sku-1
      append closed-1 Opened {}
      stream delete closed-1 --tombstone
      reclaim --force
      append customer-7 Registered "erased"
      erase customer-7
      """;
  private static final String UNSEALED =
      """
      append order-2 Placed {"total":12} --tag customer:bob --fail-if tag=customer:bob
      append draft-1 Saved {}
      stream delete draft-1
      """;
  private static final String COUNTS =
      "fromAll().foreachStream().when({$init: () => ({n: 0}), $any(s) { s.n++; }})";

  @TempDir Path dir;

  @Test
  void write() throws Exception {
    Path archive = ReleasedDataTest.RELEASED.resolve(System.getProperty("fixture") + ".tar.gz");
    assertThat(archive).as("a released fixture is never rewritten").doesNotExist();
    Path content = Files.createDirectory(dir.resolve("content"));
    Path data = content.resolve("data");

    try (OneNode node = ReleasedDataTest.secureNode(data, dir.resolve("certs"))) {
      SEALED.lines().forEach(command -> run(node, COUNTS, command));
      run(node, ReleasedDataTest.PASSWORD, "user put shop --read order- --password-file -");
      Files.writeString(content.resolve("token"), node.ok("user token shop web").strip());
      UNSEALED.lines().forEach(node::ok);
      Files.writeString(content.resolve("events.jsonl"), node.ok("read --all --json"));
    }
    addSpoolFile(data.resolve("spool"));
    SecondReleaseData.write(content.resolve("second"));

    ReleasedDataTest.tar(
        "-czSf",
        archive.toString(),
        "--owner=0",
        "--group=0",
        "--exclude=LOG*",
        "-C",
        content.toString(),
        ".");
  }

  private static void run(OneNode node, String stdin, String command) {
    OneNode.Result result = node.feed(stdin.getBytes(UTF_8), command);
    assertThat(result.exit()).as("%s: %s", command, result).isZero();
  }

  /** A single node always has a quorum, so the file comes from one whose peer never answers. */
  private void addSpoolFile(Path spool) throws IOException {
    Path data = dir.resolve("without-quorum");
    try (var node = new NodeWithoutQuorum(data)) {
      OneNode.Result result =
          OneNode.run(node.environment(), new byte[0], "append cpu-7 Sampled 0.9 --ack local");
      assertThat(result.out()).as(result::toString).contains("accepted");
    }
    try (var files = Files.newDirectoryStream(data.resolve("spool"), "[0-9]*")) {
      for (Path file : files) {
        Files.copy(file, spool.resolve(file.getFileName()));
      }
    }
  }
}
