package dev.tidemark.cli.released;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.tidemark.cli.NodeWithoutQuorum;
import dev.tidemark.cli.OneNode;
import dev.tidemark.node.retention.SweepSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.AbstractMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The {@link Facts} that show when commands run: exit codes, JSON fields and the variables that
 * they read. A command's text is the subject of its facts, so add commands and never edit one.
 */
final class OutputFacts {
  private static final String ID = "00000000-0000-7000-8000-000000000001";

  private static final Map<String, String> FILES =
      Map.of(
          "counts.js",
          "fromCategory('order').foreachStream().when({$init: () => ({n: 0}), $any(s) { s.n++; }})",
          "fragile.js",
          """
          fromCategory('order').when({$init: () => ({n: 0}),
            Placed(s, e) { s.n++; emit('audit', 'Seen', {n: 1}); },
            Noted() { throw new Error('no notes'); }})
          """,
          "malformed.js",
          "fromAll(",
          "orders.sql",
          "[Placed]\nSELECT :stream;\n",
          "password",
          "only for the fixture",
          "events.jsonl",
          """
          {"stream": "order-8", "type": "Placed", "data": {}}
          {"stream": "order-8", "type": "Noted", "data": {}}
          """,
          "malformed.jsonl",
          "{}\n");

  /** DIR is where {@link #FILES} are. */
  private static final String USING =
      """
      projection put counts DIR/counts.js --wait
      projection put malformed DIR/malformed.js
      projection show counts
      projection test DIR/fragile.js --events DIR/events.jsonl
      subscription put billing --stream-prefix order- --stream cart --type Placed --type Noted
      subscription put tagged --match type=Placed,tag=customer:ada
      group put packers --stream-prefix order-
      policy put checkout --all counts --replicas 1 --timeout 50s --streams order-
      policy put billed --any 1 --of billing,tagged --replicas all --timeout 50s
      append order-1 Placed {"total":30} --expect none --tag customer:ada --metadata {"by":"web"} --event-time 2020-01-02T03:04:05Z --id ID
      append order-1 Noted plain --expect 0 --content-type text/plain --metadata plain
      append cart Opened {}
      append order-1 Placed {} --expect none
      append order-1 Placed {} --expect 7
      append order-9 Placed {} --expect exists
      append order-2 Placed {} --fail-if tag=customer:ada
      append order-1 Placed {} --expect 1 --id ID
      append order-1 Placed {} --policy missing
      append order-1 Placed {} --expect sometimes
      append cart Placed {} --policy billed --timeout 10ms
      await checkout 1
      await checkout 999
      read order-1 --head
      read --all
      query counts order-1
      query counts order-9
      query counts --prefix order-
      query counts --prefix order- --count
      watch counts --limit 1
      subscribe --stream order-1 --until-caught-up
      subscribe --name billing --until-caught-up
      sink sql tables DIR/orders.sql --until-caught-up
      import DIR/events.jsonl
      import DIR/malformed.jsonl
      export
      projection put fragile DIR/fragile.js
      policy put careful --all fragile --timeout 50s
      append order-3 Placed {} --policy careful
      poison list fragile
      poison retry missing
      stream info order-9
      stream metadata cart --max-count 2 --max-age 30d --truncate-before 1 --custom {"unit":"K"}
      stream info cart
      stream delete cart --tombstone
      append cart Reopened {}
      compaction start price-
      append price-eu Set 990 --key sku-1
      read price-eu
      reclaim --force
      storage
      append customer-7 Registered {}
      erase customer-7
      compaction stop price-
      user put shop --read order- --write order- --consume billing --password-file DIR/password
      user token shop web
      user list
      user revoke shop web
      user delete shop
      cluster transfer n9
      cluster remove n1
      backup DIR/backup
      verify DIR/backup
      verify DIR/missing
      restore DIR/backup --data DIR/restored
      verify DIR/restored
      bench --in-flight 1 --warm-up 100ms --duration 1s
      webhook put hook URL --stream order-1
      subscription put patient --stream-prefix order- --retry-for 5m --handler-timeout 30s --parallel 4
      subscription put patient --stream-prefix cart --retry-for forever --filter-from next
      policy put scoped --all patient --scope stream
      subscription replace patient tagged
      subscription replace patient tagged --cancel
      append order-7 Placed {} --return counts
      schedule put lapse order-7 Lapsed {} --in 1d --tag a --metadata {"by":"web"}
      schedule list
      schedule cancel lapse
      append booking-1 Booked {} --tag person:9
      projection put counts DIR/counts.js --personal-data yes --yes
      erase --tag person:9 --keep-facts --everywhere --policy checkout
      read booking-1
      erase --tag person:0
      erasures --tag person:9
      stream list --prefix order-
      policy put checkout --all counts --create-only
      projection put counts DIR/counts.js --create-only
      log create acme --nodes n1
      log create Acme
      append order-1 Placed {} --log acme
      read order-1 --log missing
      status --log acme
      user put tenant --read order- --log acme --default-log acme
      user list --log acme
      log list
      log move acme n1 n9
      log delete acme --yes
      log delete acme
      """;

  /** Paused first, so that their states do not depend on timing. */
  private static final String LISTING =
      """
      projection pause counts
      subscription pause billing
      subscription pause tagged
      subscription delete tables
      group pause packers
      webhook pause hook
      projection list
      subscription list
      group list
      webhook list
      policy list
      status
      poison skip fragile
      projection resume counts
      projection rebuild counts --wait
      subscription reset billing
      policy delete billed
      group delete packers
      """;

  private final Facts facts;
  private final Path dir;
  private final Map<String, String> environment = new HashMap<>();
  private String webhookUrl = "";

  OutputFacts(Facts facts, Path dir) {
    this.facts = facts;
    this.dir = dir;
  }

  void collect() throws Exception {
    for (var file : FILES.entrySet()) {
      Files.writeString(dir.resolve(file.getKey()), file.getValue());
    }
    Path certificates = dir.resolve("certs");
    run("certs DIR/certs n1", "");
    var posted = new CompletableFuture<Void>();
    HttpServer receiver = startReceiver(posted);
    try (var node =
        new OneNode(
            dir.resolve("data"), SweepSettings.DEFAULT, certificates, List.of(webhookUrl))) {
      environment.putAll(node.environment);
      environment.put("TIDEMARK_SQL_URL", "jdbc:sqlite:" + dir.resolve("shop.db"));
      environment.put("TIDEMARK_WEBHOOK_SECRET", "sixteen bytes or more");
      USING.lines().forEach(this::run);
      await().atMost(Duration.ofMinutes(1)).until(posted::isDone);
      addVariablesOfAHandler();
      LISTING.lines().forEach(this::run);
    } finally {
      receiver.stop(0);
    }
    addDamage();

    environment.clear();
    try (var node = new NodeWithoutQuorum(dir.resolve("without-quorum"))) {
      environment.putAll(node.environment());
      run("append cpu-7 Sampled 0.9 --ack local");
      run("read cpu-7 --stale");
      run("append cpu-7 Sampled 0.9 --deadline 500ms");
    }
  }

  private HttpServer startReceiver(CompletableFuture<Void> posted) throws IOException {
    var receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    receiver.createContext(
        "/",
        exchange -> {
          try (exchange) {
            if (!posted.isDone()) {
              facts.addJson(
                  "a webhook", new String(exchange.getRequestBody().readAllBytes(), UTF_8));
              exchange.getRequestHeaders().keySet().stream()
                  .map(header -> header.toLowerCase(Locale.ROOT))
                  .filter(header -> header.matches("tidemark-.*|idempotency-key|content-type"))
                  .forEach(header -> facts.add("a webhook", "has the header " + header));
              posted.complete(null);
            }
            exchange.sendResponseHeaders(204, -1);
          }
        });
    receiver.start();
    webhookUrl = "http://127.0.0.1:" + receiver.getAddress().getPort() + "/hook";
    return receiver;
  }

  private void addVariablesOfAHandler() throws IOException {
    Path seen = dir.resolve("variables");
    Path script = Files.writeString(dir.resolve("handler"), "env > '" + seen + "'\n");
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    run("subscribe --name tagged --limit 1 --exec DIR/handler");
    Files.readAllLines(seen).stream()
        .map(line -> line.split("=", 2)[0])
        .filter(name -> name.startsWith("TIDEMARK_"))
        .forEach(name -> facts.add("subscribe --exec", "sets $" + name));
  }

  private void addDamage() throws IOException {
    try (var segments = Files.newDirectoryStream(dir.resolve("backup/segments"))) {
      for (Path segment : segments) {
        Files.write(segment, new byte[1]);
      }
    }
    Files.move(dir.resolve("backup"), dir.resolve("damaged"));
    run("verify DIR/damaged");
  }

  private void run(String command) {
    facts.addJson("run " + command, run(command, " --json").out());
  }

  private OneNode.Result run(String command, String options) {
    String filled =
        command.replace(" ID", " " + ID).replace("URL", webhookUrl).replace("DIR", dir.toString());
    OneNode.Result result =
        OneNode.run(watched(command.split(" ", 2)[0]), new byte[0], filled + options);
    facts.add("run " + command, "exits with " + result.exit());
    return result;
  }

  /** The environment, which notes each variable that the command asks for. */
  private Map<String, String> watched(String command) {
    return new AbstractMap<>() {
      @Override
      public Set<Entry<String, String>> entrySet() {
        return environment.entrySet();
      }

      @Override
      public String get(Object name) {
        facts.add("command " + command, "reads $" + name);
        return environment.get(name);
      }
    };
  }
}
