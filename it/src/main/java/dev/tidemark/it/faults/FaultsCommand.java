package dev.tidemark.it.faults;

import dev.tidemark.it.faults.inject.Fault;
import dev.tidemark.it.rig.PostgresServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line of {@code it/faults}. */
@Command(
    name = "it/faults",
    sortOptions = false,
    description =
        "Runs a cluster under load and faults, and checks every guarantee. Exits 1 on a violation, and 2 if it cannot run.")
public final class FaultsCommand implements Callable<Integer> {
  /** Each has two sink processes, and a database. */
  private static final int MAX_LOGS = 8;

  private static final Pattern DURATION = Pattern.compile("([1-9][0-9]{0,5})([smh])");
  private static final Pattern SIZE =
      Pattern.compile("([4-9]|[1-9][0-9]{1,3})KiB|([1-9]|[1-5][0-9]|6[0-4])MiB");

  @Option(names = "--seed", paramLabel = "N", description = "Chooses the faults (default: random).")
  private long seed = new Random().nextInt(1_000_000);

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "How long to cause faults, such as 40s or 1h (default: 5m).")
  private String duration = "5m";

  @Option(names = "--rate", paramLabel = "N", description = "Appends a second (default: 300).")
  private int rate = 300;

  @Option(
      names = "--logs",
      paramLabel = "N",
      description =
          "How many logs share the rate. Several lie on four nodes, and are moved (default: 1).")
  private int logs = 1;

  @Option(
      names = "--faults",
      split = ",",
      paramLabel = "KIND",
      description = "Only these kinds: ${COMPLETION-CANDIDATES}.")
  private List<Fault> faults = new ArrayList<>();

  @Option(
      names = "--overlap",
      paramLabel = "N",
      description =
          "The most faults to begin together; 1 is one at a time (default: ${DEFAULT-VALUE}).")
  private int overlap = Plan.OVERLAP;

  @Option(
      names = "--segment-size",
      paramLabel = "SIZE",
      description = "The nodes' segment size (default: ${DEFAULT-VALUE}).")
  private String segmentSize = Plan.SEGMENT_SIZE;

  @Option(
      names = "--no-volumes",
      description = "Run without power cuts and full disks, which need root and loop devices.")
  private boolean noVolumes;

  @Option(
      names = "--removal",
      description =
          "Instead of those kinds: crashes in compaction and erasure, and local writes in a partition.")
  private boolean removal;

  @Option(
      names = "--archive",
      description =
          "Instead of those kinds: outages of an archive, and crashes in uploads and erasures.")
  private boolean archive;

  @Option(names = "--sqlite", description = "Give the SQL sinks SQLite instead of PostgreSQL.")
  private boolean sqlite;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where to work (default: the temporary directory).")
  private Path parent = Path.of(System.getProperty("java.io.tmpdir"));

  @SuppressWarnings("UnusedVariable") // Picocli acts on it.
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  private boolean help;

  private FaultsCommand() {}

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new FaultsCommand())
            .setExecutionExceptionHandler(
                (e, command, parsed) -> {
                  command
                      .getErr()
                      .println(
                          "faults: "
                              + (e instanceof IllegalArgumentException ? e.getMessage() : e));
                  return 2;
                })
            .execute(arguments));
  }

  @Override
  public Integer call() throws IOException {
    Matcher time = DURATION.matcher(duration);
    if (!time.matches()) {
      throw new IllegalArgumentException("--duration is like 40s, 5m or 1h, not " + duration);
    } else if (rate < 1 || rate > 100_000) {
      throw new IllegalArgumentException("--rate is from 1 to 100000, not " + rate);
    } else if (logs < 1 || logs > Math.min(rate, MAX_LOGS)) {
      throw new IllegalArgumentException(
          "--logs is from 1 to " + MAX_LOGS + " and at most --rate, not " + logs);
    } else if (logs > 1 && removal) {
      throw new IllegalArgumentException("--removal runs on one log");
    } else if (!faults.stream().allMatch(fault -> fault.suits(logs))) {
      throw new IllegalArgumentException(
          "--logs "
              + logs
              + " rules out "
              + faults.stream().filter(fault -> !fault.suits(logs)).toList());
    } else if (overlap < 1) {
      throw new IllegalArgumentException("--overlap is at least 1, not " + overlap);
    } else if (!SIZE.matcher(segmentSize).matches()) {
      throw new IllegalArgumentException(
          "--segment-size is like 16KiB or 1MiB, not " + segmentSize);
    } else if (noVolumes && faults.stream().anyMatch(Fault::needsVolumes)) {
      throw new IllegalArgumentException("--no-volumes rules out power cuts and full disks");
    } else if (sqlite && faults.contains(Fault.DATABASE_CRASH)) {
      throw new IllegalArgumentException("--sqlite rules out " + Fault.DATABASE_CRASH);
    } else if (removal && archive) {
      throw new IllegalArgumentException("--removal and --archive are two runs: give one");
    } else if (!sqlite && !removal && !archive && !PostgresServer.isAvailable()) {
      throw new IllegalArgumentException("there is no initdb: install PostgreSQL, or add --sqlite");
    }
    var plan =
        new Plan(
            seed,
            Duration.parse("PT" + duration),
            rate,
            faults.isEmpty() ? Plan.allFaults(!noVolumes, sqlite, logs) : faults,
            overlap,
            segmentSize,
            !noVolumes,
            sqlite,
            parent,
            logs);
    var out = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
    out.println(plan.command() + (removal ? " --removal" : archive ? " --archive" : ""));
    if (archive) {
      return new ArchiveRun(plan, out).run() ? 0 : 1;
    }
    return (removal ? new RemovalRun(plan, out).run() : new FaultRun(plan, out).run()) ? 0 : 1;
  }
}
