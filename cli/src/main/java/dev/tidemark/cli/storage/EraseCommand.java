package dev.tidemark.cli.storage;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.UnsatisfiedException;
import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.v1.EraseResponse;
import dev.tidemark.v1.Erasure;
import dev.tidemark.v1.ErasureRequest;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.PropagatorState;
import dev.tidemark.v1.Receipt;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "erase",
    description = "Destroy the data of a stream or a tag on every node, and wait for that.")
public final class EraseCommand extends ClientCommand {
  @Parameters(paramLabel = "STREAM", arity = "0..1", description = "The stream to erase.")
  @Nullable String stream;

  @Option(
      names = "--tag",
      paramLabel = "TAG",
      description = "Erase every event with this tag, in place of a stream.")
  @Nullable String tag;

  @Option(
      names = "--keep-facts",
      description = "Keep the events readable, without their data, their metadata and that tag.")
  boolean keepFacts;

  @Option(
      names = "--everywhere",
      description =
          "Also clean projections, the events that they emitted, poison texts and spools.")
  boolean everywhere;

  @Option(
      names = "--policy",
      paramLabel = "NAME",
      description = "Also wait until this policy's propagators have passed the erasure.")
  String policy = "";

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "How long to wait for the nodes. They go on after that. Default: 10m.")
  Duration timeout = Duration.ofMinutes(10);

  private final Set<String> announced = new HashSet<>();

  @Override
  public void run(TidemarkClient client) {
    if ((stream == null) == (tag == null)) {
      throw usage("give either a STREAM or --tag TAG");
    }
    if (everywhere) {
      checkForHalted(client);
    }
    long start = System.nanoTime();
    Receipt receipt = null;
    Supplier<Erasure> progress;
    if (stream != null && !keepFacts && !everywhere && policy.isEmpty()) {
      progress = erasePlainly(client, stream);
    } else {
      receipt = order(client);
      long position = receipt.getPosition();
      progress = () -> client.retention().erasure(position).orElseThrow();
    }
    Erasure erasure;
    do {
      StorageCommand.pause();
      erasure = announce(progress.get());
    } while (ErasureOutput.isPending(erasure) && System.nanoTime() - start < timeout.toNanos());
    report(erasure, policy.isEmpty() ? null : receipt);
  }

  /** This call is also understood by a cluster that keeps no record yet. */
  private static Supplier<Erasure> erasePlainly(TidemarkClient client, String stream) {
    EraseResponse ordered = client.retention().erase(stream);
    return () -> {
      var erasure =
          Erasure.newBuilder()
              .setPosition(ordered.getPosition())
              .setStream(stream)
              .addAllNotReached(ordered.getNotReachedList());
      for (NodeStorage node : client.retention().storage().getNodesList()) {
        erasure
            .addNodesBuilder()
            .setId(node.getId())
            .setDone(node.getErasedThrough() >= ordered.getPosition());
      }
      return erasure.build();
    };
  }

  private Receipt order(TidemarkClient client) {
    var request =
        ErasureRequest.newBuilder()
            .setKeepFacts(keepFacts)
            .setEverywhere(everywhere)
            .setPolicy(policy);
    try {
      return client
          .retention()
          .erase((tag != null ? request.setTag(tag) : request.setStream(stream)).build());
    } catch (UnsatisfiedException unsatisfied) {
      return unsatisfied.receipt();
    }
  }

  private Erasure announce(Erasure erasure) {
    for (Erasure.Node node : erasure.getNodesList()) {
      // A follow-up may give a node more to do, so with --everywhere only the end counts.
      if (node.getDone()
          && (!everywhere || erasure.hasFinishTime())
          && announced.add(node.getId())
          && !json) {
        terminal().print(node.getId() + " is done");
        terminal().flush();
      }
    }
    return erasure;
  }

  private void report(Erasure erasure, @Nullable Receipt receipt) {
    boolean unsatisfied = receipt != null && receipt.getOutcome() == Receipt.Outcome.UNSATISFIED;
    exit =
        ErasureOutput.outcome(erasure).equals("erased") && !unsatisfied
            ? ExitCode.OK
            : ExitCode.UNSATISFIED;
    if (json) {
      terminal()
          .print(
              ErasureOutput.json(erasure)
                  .put("receipt", receipt == null ? null : OutcomeJson.of(receipt))
                  .toString());
      return;
    }
    if (receipt != null) {
      terminal().print(unsatisfied ? unmet(receipt) : "policy \"" + policy + "\" is met");
    }
    ErasureOutput.print(
        terminal(), erasure, tag != null ? "tag \"" + tag + '"' : '"' + erasure.getStream() + '"');
  }

  /** The receipt's own message ends with advice for an append. */
  private static String unmet(Receipt receipt) {
    return receipt.getMessage().replaceFirst("(?s)The write stands.*", "The erasure stands.");
  }

  /** A projection that does not run when the data goes can often be cleaned only by a rebuild. */
  private void checkForHalted(TidemarkClient client) {
    List<String> halted =
        client.admin().listPropagators().stream()
            .filter(one -> one.getKind() == Propagator.Kind.PROJECTION)
            .filter(
                one ->
                    one.getState() == PropagatorState.PAUSED
                        || one.getState() == PropagatorState.FAULTED)
            .map(Propagator::getName)
            .filter(name -> !client.admin().getProjection(name).getNoPersonalData())
            .toList();
    if (!halted.isEmpty()) {
      terminal()
          .printWarning(
              "these projections do not run, and may need a rebuild to be cleaned unless they are resumed before the erasure: "
                  + String.join(", ", halted));
      if (terminal().interactive && !terminal().confirm("Go on?")) {
        throw new CommandFailedException("nothing was erased");
      }
    }
  }
}
