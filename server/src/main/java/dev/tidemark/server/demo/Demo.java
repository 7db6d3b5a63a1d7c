package dev.tidemark.server.demo;

import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import java.io.IOException;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** Starts a cluster, plays the scenes on it, and removes it. */
public final class Demo {
  private Demo() {}

  /**
   * Throws {@link DemoFailedException} unless every promise held. Meant to be a process's only job.
   *
   * @param commandLine the main class that takes {@code serve}
   * @param lines takes the output
   */
  public static void run(Class<?> commandLine, Consumer<String> lines) throws InterruptedException {
    long start = System.nanoTime();
    var out = new Narrator(lines);
    lines.accept("Starting three nodes for a small shop...");
    try (var nodes = new LocalNodes(commandLine)) {
      try {
        play(nodes, out);
      } catch (IOException | TidemarkException | CompletionException | DemoFailedException e) {
        if (nodes.isClosed()) {
          // A signal is ending this process and took the nodes away, which breaks no promise.
          Thread.currentThread().join();
        }
        throw e instanceof DemoFailedException known
            ? known
            : new DemoFailedException("the demo could not go on: " + e);
      }
    }
    out.heading(
        "Every promise held, in %.0f s. The nodes and their files are gone.",
        Narrator.secondsSince(start));
  }

  private static void play(LocalNodes nodes, Narrator out)
      throws IOException, InterruptedException {
    String servers = nodes.start(3);
    out.step("nodes", "%s", servers);
    try (var client = TidemarkClient.connect(servers)) {
      var scenes = new Scenes(nodes, client, out);
      out.step("readers", "totals (a projection), search and billing (subscriptions)");
      scenes.staleReads();
      scenes.stoppedSubscriber();
      scenes.killedLeader();
    }
  }
}
