package dev.tidemark.it.bench;

import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code it/bench}. */
@Command(
    name = "it/bench",
    mixinStandardHelpOptions = true,
    showDefaultValues = true,
    description =
        "Compare Tidemark with PostgreSQL, etcd and NATS JetStream. All rows can take over an hour.")
public final class Bench implements Callable<Integer> {
  @Option(
      names = "--only",
      split = ",",
      paramLabel = "ROW",
      description = "Some of: ${COMPLETION-CANDIDATES}.")
  private Set<BenchRow> only = EnumSet.allOf(BenchRow.class);

  @Option(names = "--headline", description = "Only the rows of docs/performance.md's main table.")
  private boolean headline;

  @Option(names = "--json", description = "Print one JSON object a line.")
  private boolean json;

  @Option(names = "--rounds", paramLabel = "N", description = "Interleaved rounds of each row.")
  private int rounds = 3;

  @Option(names = "--round", paramLabel = "SECONDS", description = "The length of a round.")
  private int roundSeconds = 10;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description = "The least warm-up of a new node.")
  private int warmUpSeconds = 50;

  @Option(names = "--events", paramLabel = "N", description = "The size of the large log.")
  private int events = 10_000_000;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Bench()).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (rounds < 1 || roundSeconds < 1 || warmUpSeconds < 1 || events < 100_000) {
      System.err.println(
          "--rounds, --round and --warm-up must be 1 or more, and --events 100000 or more");
      return 2;
    }
    if (headline) {
      only.retainAll(BenchRow.HEADLINE);
    }
    var missing = new TreeSet<String>();
    only.forEach(
        row ->
            row.peers.stream()
                .filter(peer -> peer.find().isEmpty())
                .forEach(peer -> missing.add(peer.debianPackage)));
    if (!missing.isEmpty()) {
      System.err.println("peers are missing: apt-get install " + String.join(" ", missing));
      return 1;
    }
    var method =
        new Rounds(rounds, Duration.ofSeconds(roundSeconds), Duration.ofSeconds(warmUpSeconds));
    var report = new Report(json, only, headline, System.out::println);
    var commands = new Commands(method, report);
    new OneNode(method, report, commands).run();
    Trouble.run(method, report);
    new KilledConsumer(method, report).run();
    new SlowStreams(method, report).run();
    new ThreeNodes(method, report, commands).run();
    new LargeLog(method, report, events).run();
    new Erasures(method, report, events).run();
    new Archives(method, report, events / 10).run();
    new Rebuild(method, report, events / 20).run();
    new QueryModels(method, report, events / 10).run();
    new ManyLogs(method, report).run();
    return 0;
  }
}
