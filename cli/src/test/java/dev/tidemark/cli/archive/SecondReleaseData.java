package dev.tidemark.cli.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.cli.OneNode;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.OnError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * The part of a release's data fixture that release 0.1.0 could not write: a second log, roles in
 * it, an archive, a schedule, a calendar window, a subscription's options and an erasure that keeps
 * facts.
 */
public final class SecondReleaseData {
  private static final String DAYS =
      "fromStream('login-1').window({calendar: 'day', zone: 'Europe/Berlin', keep: '3650d', idle: '3650d'}).when({$init: () => 0, $any: n => n + 1})";

  private static final String WRITTEN =
      """
      log create acme
      user put shop --log acme --read order- --default-log acme
      subscription put billing --log acme --retry-for 7m --parallel 4 --erasures
      schedule put reminder order-1 Reminded 1 --log acme --at 2999-01-01T00:00:00Z
      append login-1 LoggedIn 1 --log acme --event-time 2026-03-29T12:00:00Z
      append order-1 Placed "personal" --log acme --tag customer:ada
      append order-2 Placed "kept" --log acme
      erase --tag customer:ada --keep-facts --log acme
      """;

  private SecondReleaseData() {}

  public static void write(Path directory) throws IOException {
    Files.createDirectories(directory.resolve("archive"));
    try (ArchivingNode node = start(directory)) {
      WRITTEN.lines().forEach(command -> ok(node, command));
      TidemarkClient acme = node.client.log("acme");
      acme.admin().putProjection("days", DAYS, OnError.STOP);
      node.fill("bulk", "archived", 100);
      node.awaitDropped(node.seal());
      long head = acme.admin().status().getHead();
      acme.admin().takeSnapshot();
      await()
          .until(
              () ->
                  acme.retention().storage().getNodes(0).getArchive().getDroppedThrough() >= head);
      ok(node, "append order-3 Placed 3 --log acme");
    }
  }

  public static void check(Path directory) {
    try (ArchivingNode node = start(directory)) {
      assertThat(node.read(Read.stream("bulk")))
          .hasSize(100)
          .last()
          .asString()
          .startsWith("\"archived99 ");
      assertThat(ok(node, "read --all --log acme"))
          .contains("order-1@0", "\"kept\"", "order-3@0")
          .doesNotContain("personal");
      assertThat(ok(node, "erasures --log acme")).isNotEmpty();
      assertThat(ok(node, "schedule list --log acme")).contains("reminder", "2999");
      assertThat(node.client.admin().listUsers())
          .singleElement()
          .satisfies(
              shop -> {
                assertThat(shop.getDefaultLog()).isEqualTo("acme");
                assertThat(shop.getLogsOrThrow("acme").getReadList()).containsExactly("order-");
              });
      TidemarkClient acme = node.client.log("acme");
      assertThat(acme.read(Read.stream("order-1")).get(0).getRedacted()).isTrue();
      assertThat(acme.admin().listPropagators().toString()).contains("parallel: 4", "seconds: 420");
      await()
          .untilAsserted(
              () ->
                  assertThat(ok(node, "query days --log acme --json"))
                      .contains(
                          "2026-03-29T00:00:00.000+01:00",
                          "2026-03-30T00:00:00.000+02:00",
                          "\"state\":1"));
    }
  }

  private static ArchivingNode start(Path directory) {
    return new ArchivingNode(
            "n1", directory.resolve("data"), directory.resolve("archive"), Map.of())
        .start();
  }

  private static String ok(ArchivingNode node, String command) {
    OneNode.Result result = node.run(command);
    assertThat(result.exit()).as("%s: %s", command, result).isZero();
    return result.out();
  }
}
