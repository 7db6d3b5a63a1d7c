package dev.tidemark.it;

import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Gives tests their clusters, and prints the nodes' output when a test fails. */
public final class Rigs implements BeforeEachCallback, AfterEachCallback {
  private final Set<Rig> used = new LinkedHashSet<>();
  private final List<Rig> own = new ArrayList<>();
  private ExtensionContext.Store shared;

  /** One node for the whole run. A test uses names of its own, and does the node no harm. */
  public Rig single() {
    return shared("single", Rig.of(1));
  }

  /**
   * Three nodes for the whole run, with small segments. A test may cut, pause or kill them, since
   * the next one gets them healed and running.
   */
  public Rig three() {
    Rig rig =
        shared(
            "three",
            Rig.of(3)
                .proxied()
                .flags(
                    "--segment-size", "256KiB", "--webhook-allow", Receiver.SHARED.url("/hooks")));
    rig.network().heal();
    rig.nodes().forEach(NodeProcess::resume);
    return rig.start();
  }

  /** A running cluster for this test alone. */
  public Rig start(Rig.Builder settings) {
    Rig rig = settings.start();
    own.add(rig);
    used.add(rig);
    return rig;
  }

  /** Starts a cluster whose directories the test has prepared. */
  public Rig start(Rig rig) {
    own.add(rig);
    used.add(rig);
    return rig.start();
  }

  /** A cluster for the whole run, started on first use, for the tests that give the same key. */
  public Rig shared(String key, Rig.Builder settings) {
    Rig rig = shared.getOrComputeIfAbsent(key, unused -> settings.start(), Rig.class);
    used.add(rig);
    return rig;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    shared = context.getRoot().getStore(ExtensionContext.Namespace.create(Rigs.class));
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
    Awaitility.setDefaultPollDelay(Duration.ZERO);
    Awaitility.setDefaultPollInterval(Duration.ofMillis(20));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    try {
      if (context.getExecutionException().isPresent()) {
        System.err.println("=== Processes of " + context.getDisplayName());
        used.forEach(rig -> System.err.print(rig.report()));
      }
    } finally {
      own.forEach(Rig::close);
      own.clear();
      used.clear();
    }
  }
}
