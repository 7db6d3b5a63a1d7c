package dev.tidemark.cli.serve;

import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.serve.ServeValues.Address;
import dev.tidemark.cli.serve.ServeValues.Named;
import dev.tidemark.cli.serve.ServeValues.Peer;
import dev.tidemark.cli.serve.ServeValues.Size;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.RaftStoppedException;
import dev.tidemark.cluster.StartException;
import dev.tidemark.node.append.SlowAppends;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.server.NodeConfig;
import dev.tidemark.server.ServerNode;
import dev.tidemark.server.memory.OutOfMemoryLogStream;
import dev.tidemark.server.security.Security;
import dev.tidemark.server.security.Tls;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/** Runs a node until the process is told to stop. */
@Command(name = "serve", description = "Run a node, alone or as one of a cluster.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class ServeCommand implements Callable<Integer> {
  private static final InetSocketAddress DEFAULT_LISTEN = Addresses.parse("127.0.0.1:2113");
  private static final InetSocketAddress DEFAULT_HTTP = Addresses.parse("127.0.0.1:2114");

  @ParentCommand private Terminal.Owner main;
  @Spec private CommandSpec spec;

  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "The data directory (default: tidemark-data).")
  private Path data = Path.of(DataSetting.DEFAULT);

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      converter = Address.class,
      description = "Where clients connect (default: 127.0.0.1:2113).")
  private InetSocketAddress listen = DEFAULT_LISTEN;

  @Option(
      names = "--advertise",
      paramLabel = "HOST:PORT",
      converter = Address.class,
      description = "How clients reach this node, if that is not --listen.")
  private @Nullable InetSocketAddress advertise;

  @Option(
      names = "--http",
      paramLabel = "HOST:PORT",
      converter = Address.class,
      description =
          "Where the console, the JSON API and /metrics are served (default: 127.0.0.1:2114, or nowhere if --listen is changed).")
  private @Nullable InetSocketAddress http;

  @Option(names = "--node", paramLabel = "ID", description = "This node's id (default: n1).")
  private String node = "n1";

  @Option(
      names = "--raft",
      paramLabel = "HOST:PORT",
      converter = Address.class,
      description =
          "Where other nodes connect, by convention port 2115 (default: this node's entry in --peers).")
  private @Nullable InetSocketAddress raft;

  @Option(
      names = "--peers",
      paramLabel = "ID=HOST:PORT",
      split = ",",
      converter = Peer.class,
      description =
          "Every node's Raft address, this one's included. A new cluster forms once all have started.")
  private List<Named> peers = new ArrayList<>();

  @Option(
      names = "--join",
      description = "Wait to be added to the running cluster of the other --peers.")
  private boolean join;

  @Option(
      names = "--force-vote",
      description =
          "Vote although this node may have lost data. Only for when no quorum remains: acknowledged events can be lost.")
  private boolean forceVote;

  @Option(
      names = "--segment-size",
      paramLabel = "SIZE",
      converter = Size.class,
      description = "How much is written between snapshots, from 4KiB to 64MiB (the default).")
  private long segmentBytes = ClusterConfig.MAX_SEGMENT_BYTES;

  @Option(
      names = "--disk-reserve",
      paramLabel = "SIZE",
      converter = Size.class,
      description = "Refuse appends when less than this is free (default: 256MiB).")
  private long reserveBytes = 256L << 20;

  @Option(
      names = "--webhook-allow",
      split = " +",
      splitSynopsisLabel = " ",
      paramLabel = "URL",
      converter = ServeValues.AllowedUrl.class,
      description =
          "Let webhooks post to this URL, and to paths below it. May be repeated; give every node the same.")
  private List<String> webhookTargets = new ArrayList<>();

  @Option(
      names = "--reclaim-rate",
      paramLabel = "SIZE",
      converter = Size.class,
      description =
          "How much is read in a second to give space back, or to erase (default: 32MiB).")
  private long reclaimRate = SweepSettings.DEFAULT.bytesPerSecond();

  @Option(
      names = "--reclaim-every",
      paramLabel = "DURATION",
      description = "The least time between two looks for space to give back (default: 1m).")
  private Duration reclaimInterval = SweepSettings.DEFAULT.interval();

  @Option(
      names = "--spool-size",
      paramLabel = "SIZE",
      converter = Size.class,
      description = "How much is accepted without a quorum (default: 256MiB).")
  private long spoolBytes = SpoolSettings.DEFAULT.limitBytes();

  @Option(
      names = "--spool-full",
      paramLabel = "refuse|drop-oldest",
      description = "What a full spool does (default: refuse).")
  private String spoolFull = "refuse";

  @Option(
      names = "--slow-append",
      paramLabel = "DURATION",
      description =
          "Log appends that take this long, one in 10 s at most; 0s logs none (default: 1s).")
  private Duration slowAppend = SlowAppends.DEFAULT_THRESHOLD;

  @Mixin private LocalShareOptions archiveOptions = new LocalShareOptions();

  @Mixin private SecurityOptions securityOptions = new SecurityOptions();

  @SuppressWarnings("UnusedVariable") // ServeSettings reads it.
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "Lines such as 'segment-size = 32MiB'. Variables such as TIDEMARK_SERVE_SEGMENT_SIZE win over it, and options over both.")
  private @Nullable Path settings;

  @Override
  public Integer call() throws InterruptedException {
    NodeConfig config = config();
    System.setErr(new OutOfMemoryLogStream(System.err, this::halt));
    Thread.setDefaultUncaughtExceptionHandler(this::threadFailed);
    ServerNode running;
    try {
      running = ServerNode.start(config, this::halt);
    } catch (StartException e) {
      main.terminal().printError(String.valueOf(e.getMessage()));
      return 1;
    }
    running.watchWholeJvm();
    // Again, since Ratis has put a handler of its own in its place.
    Thread.setDefaultUncaughtExceptionHandler(this::threadFailed);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  running.close();
                  // A requested stop exits with 0, and not with 128 plus the signal.
                  Runtime.getRuntime().halt(0);
                }));
    PrintWriter out = spec.commandLine().getOut();
    out.println(
        "listening on "
            + Addresses.format(running.address())
            + " as node "
            + node
            + ", with data in "
            + data);
    out.flush();
    Thread.currentThread().join();
    return 0;
  }

  private void threadFailed(Thread thread, Throwable failure) {
    if (failure instanceof VirtualMachineError) {
      halt(failure);
    }
    LoggerFactory.getLogger(ServeCommand.class)
        .error("Thread {} failed", thread.getName(), failure);
  }

  /**
   * Ends the process without flushing or closing anything. What was acknowledged is in the Raft
   * log, and other state may be corrupt.
   */
  private void halt(Throwable failure) {
    try {
      Logger log = LoggerFactory.getLogger(ServeCommand.class);
      if (failure instanceof RaftStoppedException) {
        log.error("Stopping: {}", failure.getMessage());
      } else if (failure instanceof OutOfMemoryError) {
        log.error("Stopping, because the node has run out of memory", failure);
      } else {
        log.error("Stopping, so as not to diverge from the other nodes", failure);
      }
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  private NodeConfig config() {
    try {
      if (data.toString().isEmpty() && !DataSetting.holdsLog("")) {
        throw new IllegalArgumentException(
            "--data is empty; for the working directory, give a dot");
      }
      if (!Set.of("refuse", "drop-oldest").contains(spoolFull)) {
        throw new IllegalArgumentException(
            "--spool-full takes refuse or drop-oldest, not '" + spoolFull + "'");
      }
      var addresses = new HashMap<String, InetSocketAddress>();
      for (Named peer : peers) {
        if (addresses.put(peer.id(), peer.address()) != null) {
          throw new IllegalArgumentException("--peers names node \"" + peer.id() + "\" twice");
        }
      }
      Security security = securityOptions.load(spec.commandLine(), node);
      Tls tls = security.tls();
      var cluster =
          new ClusterConfig(
              data,
              node,
              raft != null ? raft : addresses.get(node),
              addresses,
              join,
              forceVote,
              (int) Math.min(segmentBytes, Integer.MAX_VALUE),
              reserveBytes,
              tls == null ? null : tls.context());
      var config =
          new NodeConfig(
              cluster,
              listen,
              advertise,
              http == null && listen.equals(DEFAULT_LISTEN) ? DEFAULT_HTTP : http,
              new AllowList(webhookTargets),
              new SweepSettings(reclaimRate, reclaimInterval),
              new SpoolSettings(spoolBytes, spoolFull.equals("drop-oldest")),
              security,
              slowAppend,
              archiveOptions.open(spec.commandLine()));
      securityOptions.check(config);
      return config;
    } catch (IllegalArgumentException | CommandFailedException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
  }
}
