package dev.tidemark.cli.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.cli.OneNode;
import dev.tidemark.client.Subscribe;
import dev.tidemark.v1.OnError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Erasing, and what removal does to projections, from the command line against a real node. */
@Timeout(120)
class ErasureTest {
  private static final String SUM =
      "fromCategory('acct').foreachStream().when({$init: () => 0, Paid: (sum, e) => sum + e.data.n})";

  @TempDir Path dir;
  private OneNode node;

  @BeforeEach
  void start() {
    node = new OneNode(dir.resolve("data"));
  }

  @AfterEach
  void stop() {
    node.close();
  }

  @Test
  void anErasedBookingKeepsItsSeatOnlyIfItsFactsAreKept() {
    node.ok(
        "append s-7 Booked {\"name\":\"Ada\"} --tag course:1 --tag student:7 --metadata {\"ip\":1} --event-time 2020-01-02T03:04:05Z");
    String book = "append s-8 Booked {} --fail-if type=Booked,tag=course:1";

    assertThat(node.ok("erase --tag student:7 --keep-facts"))
        .contains("covers 1 event in 1 stream", "is erased on every node");

    String redacted = node.ok("read s-7 --json");
    assertThat(redacted)
        .contains(
            "\"data\":{},\"tags\":[\"course:1\"]", "\"redacted\":true", "2020-01-02T03:04:05Z")
        .doesNotContain("metadata");
    assertThat(node.ok("read --all --match tag=student:7")).isEmpty();
    assertThat(node.fails(1, book)).contains("condition");
    try (var other = new OneNode(dir.resolve("other"))) {
      assertThat(other.feed(node.ok("export --quiet").getBytes(UTF_8), "import -").exit()).isZero();
      assertThat(other.ok("read --all --json")).hasLineCount(1).contains("\"redacted\":true");
    }
    node.ok("erase s-7");
    node.ok(book);
    assertThat(node.ok("erasures"))
        .hasLineCount(3)
        .contains("\"s-7\"", "keep-facts")
        .doesNotContain("student:7");
    assertThat(node.ok("erasures --tag student:7 --json")).hasLineCount(1).contains("\"events\":1");
    assertThat(node.fails(1, "erase --tag student:77")).contains("no event has that tag");
    assertThat(node.fails(2, "erase s-7 --tag a")).contains("either a STREAM or --tag");
  }

  @Test
  void aKeyThatAlsoHasRemovedEventsIsNamedAndTheRemedyWorks() {
    trimmedSums();
    node.ok("append acct-old Paid {\"n\":5} --tag ada");

    OneNode.Result first = node.run("erase --tag ada --everywhere");
    assertThat(first.exit()).isEqualTo(3);
    assertThat(first.out()).contains("sums: not cleaned", "key \"acct-old\"", "Rebuild it");
    assertThat(node.ok("read $erasures")).contains("one key").doesNotContain("acct-old");
    assertThat(node.run("backup " + dir.resolve("backup")).err()).contains("may hold erased data");

    assertThat(node.run("projection rebuild sums --wait").err())
        .contains("warning: a new build of \"sums\" lacks");
    assertThat(node.ok("erase --tag ada --everywhere")).contains("sums: cleaned");
    assertThat(node.ok("query sums --prefix acct")).doesNotContain("5");
  }

  @Test
  void aPersonIsAskedBeforeALossAndAScriptIsWarned() {
    trimmedSums();
    node.ok("append acct-x Paid null");
    await().until(() -> node.ok("poison list sums").contains("parked"));

    assertThat(node.run("poison retry sums").err())
        .contains("has failed again")
        .doesNotContain("lacks");
    assertThat(answer("n", "projection reset sums"))
        .contains("lacks 2 removed events (2 of acct-old)", "Go on? [y/N]", "nothing was changed");
    assertThat(node.ok("query sums acct-old")).contains("111");

    assertThat(answer("y", "projection reset sums")).containsOnlyOnce("warning:");
    assertThat(node.ok("query sums acct-old")).contains("100").doesNotContain("111");
    assertThat(node.run("projection reset sums").err()).isEmpty();
  }

  @Test
  void aRestoreHasTheSumsThatTheClusterHadAndADamagedModelIsFound() throws IOException {
    trimmedSums();
    node.ok("reclaim");
    Path backup = dir.resolve("backup");
    assertThat(node.ok("backup " + backup)).contains("1 of its query models");
    node.ok("append acct-old Paid {\"n\":1000}");
    node.ok("backup " + backup);

    node.ok("restore " + backup + " --data " + dir.resolve("restored"));
    try (var restored = new OneNode(dir.resolve("restored"))) {
      assertThat(restored.ok("query sums acct-old")).contains("1111");
    }
    try (Stream<Path> models = Files.list(backup.resolve("models"))) {
      List<Path> files = models.toList();
      assertThat(files).hasSize(1);
      Files.write(files.get(0), new byte[] {1}, StandardOpenOption.APPEND);
    }
    assertThat(node.run("verify " + backup).out())
        .contains("the query model of \"sums\", is damaged");
    assertThat(node.fails(1, "restore " + backup + " --data " + dir.resolve("again")))
        .contains("is damaged");
  }

  @Test
  void onlyThoseWhoAskAreToldAndThePolicyWaitsForThem() {
    node.ok("append order-1 Placed {} --tag ada");
    node.ok("append cart-1 Placed {} --tag ada");
    node.ok("subscription put aware --stream-prefix order- --type Placed --erasures");
    node.ok("subscription put unaware --stream-prefix order-");
    node.ok("group put packers --match tag=ada --erasures");
    node.ok("policy put told --all aware --scope stream --timeout 100ms");

    OneNode.Result erased = node.run("erase --tag ada --policy told");

    assertThat(erased.exit()).isEqualTo(3);
    assertThat(erased.out())
        .contains(
            "aware is offline", "The erasure stands.", "aware: pending", "unaware: not confirmed");
    assertThat(node.ok("subscribe --name unaware --until-caught-up")).isEmpty();
    assertThat(node.ok("subscribe --name aware --until-caught-up --json"))
        .hasLineCount(1)
        .contains(
            "\"stream\":\"order-1\"",
            "\"type\":\"$erasure\"",
            "\"all_events\":true,\"revisions\":[0],\"positions\":[1]");
    var told = new CopyOnWriteArrayList<String>();
    try (var unused =
        node.client.join(
            Subscribe.named("packers"),
            10,
            event -> {
              told.add(event.event().getStream() + " " + event.event().getType());
              event.ack();
            })) {
      await().until(() -> node.ok("erasures 5").contains("packers: confirmed"));
    }
    assertThat(told).containsExactly("order-1 $erasure", "cart-1 $erasure");
    assertThat(node.ok("erasures 5")).contains("  aware: confirmed");
  }

  @Test
  void aUsersEventCannotPoseAsANoticeOrAsRedacted() {
    node.ok("subscription put aware --stream-prefix order- --erasures");
    node.ok("append order-1 $erasure {\"all_events\":true}");
    node.ok(
        "append order-1 Placed {\"n\":1} --content-type application/vnd.tidemark.redacted+json");

    assertThat(node.ok("subscribe --name aware --until-caught-up --json"))
        .hasLineCount(1)
        .contains("Placed")
        .doesNotContain("\"redacted\"");
  }

  @Test
  void aPersonIsAskedBeforeAnErasureThatAPausedProjectionWouldMiss() {
    trimmedSums();
    node.ok("projection pause sums");

    assertThat(answer("n", "erase acct-old --everywhere"))
        .contains("resumed before the erasure: sums", "nothing was erased");
    assertThat(node.ok("read acct-old")).contains("100");
  }

  /** The sum of acct-old is 111, and only its last event, of 100, is still in the log. */
  private void trimmedSums() {
    node.client.admin().putProjection("sums", SUM, OnError.PARK);
    List.of(1, 10, 100)
        .forEach(n -> node.ok("append acct-old Paid {\"n\":" + n + "} --return sums"));
    node.ok("stream metadata acct-old --max-count 1");
  }

  /** Runs a command at a terminal. Returns what it wrote to standard error. */
  private String answer(String typed, String command) {
    return OneNode.run(node.environment, (typed + "\n").getBytes(UTF_8), command, true).err();
  }
}
