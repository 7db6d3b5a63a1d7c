package dev.tidemark.cli.stream;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.command.ErasureOption;
import dev.tidemark.cli.command.EventFilterOptions;
import dev.tidemark.cli.command.WaitOptions;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.cli.terminal.Terminal.OutputClosedException;
import dev.tidemark.client.Admin;
import dev.tidemark.client.Attachment;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.RetryLaterException;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.internal.DerivedIds;
import dev.tidemark.node.json.EventJson;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.Propagator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "subscribe", description = "Follow the log, printing or handling each event.")
public final class SubscribeCommand extends ClientCommand {
  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = {
        "Consume this named subscription, whose progress policies can wait for.",
        "Given a filter too, it is created if it is missing."
      })
  @Nullable String name;

  @Mixin EventFilterOptions filter = new EventFilterOptions();
  @Mixin ErasureOption erasures = new ErasureOption();

  @Option(
      names = "--after",
      paramLabel = "POSITION",
      description = "Begin after this. Default: the start or, with --name, the checkpoint.")
  @Nullable Long after;

  @Option(
      names = "--log-id",
      paramLabel = "ID",
      description = "The log that --after belongs to. Any other is an error.")
  String logId = "";

  @Option(
      names = "--exec",
      paramLabel = "COMMAND",
      description =
          "Run this in a shell for each event, with its JSON on stdin. Exit 0 finishes it.")
  @Nullable String exec;

  @Option(
      names = "--append-once",
      description =
          "Write what the --exec command appends once, however often it runs for an event.")
  boolean appendsOnce;

  @Option(names = "--limit", paramLabel = "N", description = "End after finishing N events.")
  long limit = Long.MAX_VALUE;

  @Option(names = "--until-caught-up", description = "End at the head, instead of waiting there.")
  boolean untilCaughtUp;

  private final CompletableFuture<Subscription> subscription = new CompletableFuture<>();
  private final CountDownLatch signalled = new CountDownLatch(1);
  private volatile @Nullable OutputClosedException outputClosed;

  private final AtomicLong finished = new AtomicLong();
  private final AtomicBoolean warnedOfAppends = new AtomicBoolean();

  @Override
  public void run(TidemarkClient client) {
    Subscribe options = options();
    if (name != null && !erasures.addTo(filter.filter()).equals(Filter.getDefaultInstance())) {
      define(client.admin(), name);
    }
    var leaveCleanly =
        new Thread(
            () -> {
              signalled.countDown();
              client.close();
            });
    Runtime.getRuntime().addShutdownHook(leaveCleanly);
    subscription.complete(client.subscribe(options, this::handle));
    try {
      subscription.join().ended().join();
    } catch (CompletionException ended) {
      throw ended.getCause() instanceof RuntimeException cause ? cause : ended;
    }
    OutputClosedException closed = outputClosed;
    if (closed != null) {
      throw closed;
    }
  }

  private Subscribe options() {
    atLeast(1, "--limit", limit);
    if ("".equals(name)) {
      throw usage("--name is empty");
    }
    if (after == null && !logId.isEmpty()) {
      throw usage("--log-id needs --after");
    }
    if (appendsOnce && (name == null || exec == null)) {
      throw usage("--append-once needs --name and --exec");
    }
    Subscribe options =
        name == null ? Subscribe.matching(erasures.addTo(filter.filter())) : Subscribe.named(name);
    if (after != null) {
      options = options.after(atLeast(0, "--after", after), logId);
    }
    var attached = new CountDownLatch(1);
    return options
        .onStandby(reason -> terminal().printNote("standing by: " + reason))
        .onAttached(attachment -> attached.countDown())
        .onCaughtUp(this::caughtUp)
        .onError(
            error -> {
              // An error that ends the subscription is reported once, as the command's outcome.
              boolean ends =
                  error instanceof RejectedException
                      || (name == null && error instanceof CommandFailedException);
              if (!ends && attached.getCount() == 0) {
                terminal().printError(String.valueOf(error.getMessage()));
              }
            });
  }

  /**
   * Keeps an existing subscription's on-error and erasures, and lets the server refuse another
   * filter.
   */
  private void define(Admin admin, String subscriptionName) {
    Propagator old =
        admin.listPropagators().stream()
            .filter(propagator -> propagator.getName().equals(subscriptionName))
            .findAny()
            .orElse(Propagator.getDefaultInstance());
    Filter selection =
        filter.filter().toBuilder().setErasures(old.getFilter().getErasures()).build();
    admin.putSubscription(subscriptionName, erasures.addTo(selection), old.getOnError());
  }

  private void caughtUp() {
    if (untilCaughtUp) {
      subscription.join().close();
    } else if (!json && finished.get() < limit) {
      terminal().printNote("caught up at position " + subscription.join().position());
    }
  }

  private void handle(Event event, Attachment attachment) throws InterruptedException {
    if (exec != null) {
      execute(exec, event, attachment);
    } else {
      try {
        printEvent(event, attachment);
      } catch (OutputClosedException closed) {
        outputClosed = closed;
        subscription
            .join()
            .close(); // Before throwing, so that the event is not reported as failed.
        throw closed;
      }
    }
    if (finished.incrementAndGet() == limit) {
      subscription.join().close();
    }
  }

  /** A parallel subscription calls it from several threads. */
  private synchronized void printEvent(Event event, Attachment attachment) {
    terminal().print(json ? asJson(event, attachment) : EventText.text(event));
    terminal().flush();
  }

  private void execute(String command, Event event, Attachment attachment)
      throws InterruptedException {
    String cause = name == null ? "" : name;
    int exit;
    try (HandlerRun once =
        appendsOnce
            ? HandlerRun.begin(DerivedIds.seedOf(cause, attachment.resets(), event))
            : null) {
      var variables =
          Map.of(
              SERVER_VARIABLE,
              servers(),
              LOG_VARIABLE,
              log(),
              WaitOptions.CAUSED_BY_VARIABLE,
              cause,
              HandlerRun.VARIABLE,
              once == null ? "" : once.directory().toString());
      exit =
          ShellHandler.run(command, variables, Terminal.escape(asJson(event, attachment)) + "\n");
    }
    // Ctrl-C reaches the command too, and may kill it before this process hears of the signal.
    if (exit > ShellHandler.KILLED && signalled.await(1, TimeUnit.SECONDS)) {
      subscription.join().close();
    }
    String failure =
        "the --exec command exited with " + exit + " at position " + event.getPosition();
    if (exit == ExitCode.UNSATISFIED && appendsOnce) {
      throw new RetryLaterException(failure + ", as after an unsatisfied append");
    } else if (exit == ExitCode.UNSATISFIED && name != null && !warnedOfAppends.getAndSet(true)) {
      terminal()
          .printNote(
              "if exit code 3 is from an unsatisfied append, each new try writes it again: use --append-once");
    }
    if (exit != 0) {
      throw new CommandFailedException(failure);
    }
  }

  private String asJson(Event event, Attachment attachment) {
    JsonObject object = EventJson.of(event).put("log_id", attachment.logId());
    if (name != null) {
      object.put("epoch", attachment.epoch());
      object.put("possible_duplicate", event.getPossibleDuplicate());
      object.put("retried", event.getRetried());
    }
    return object.toString();
  }
}
