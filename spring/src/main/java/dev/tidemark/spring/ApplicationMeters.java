package dev.tidemark.spring;

import dev.tidemark.app.Listener;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;

/** Times commands and handlers, and shows how far the consumers are behind. */
final class ApplicationMeters implements Listener, MeterBinder {
  private final ObjectProvider<DeploymentLifecycle> deployment;
  private final Set<String> gauged = ConcurrentHashMap.newKeySet();
  private volatile @Nullable MeterRegistry registry;

  ApplicationMeters(ObjectProvider<DeploymentLifecycle> deployment) {
    this.deployment = deployment;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    this.registry = registry;
  }

  @Override
  public void commandEnded(String decider, Outcome outcome, int conflicts, Duration took) {
    MeterRegistry meters = registry;
    if (meters != null) {
      meters
          .timer(
              "tidemark.commands",
              "decider",
              decider,
              "outcome",
              outcome.name().toLowerCase(Locale.ROOT))
          .record(took);
      meters.counter("tidemark.conflicts", "decider", decider).increment(conflicts);
    }
  }

  @Override
  public void eventHandled(String consumer, boolean failed, Duration took) {
    MeterRegistry meters = registry;
    if (meters == null) {
      return;
    }
    meters
        .timer("tidemark.events", "consumer", consumer, "outcome", failed ? "failed" : "handled")
        .record(took);
    if (gauged.add(consumer)) {
      Gauge.builder("tidemark.consumer.lag", () -> lagOf(consumer))
          .tag("consumer", consumer)
          .register(meters);
    }
  }

  /** In the log where it is furthest behind. */
  private double lagOf(String name) {
    return deployment.getObject().deployments().statuses().stream()
        .map(status -> status.consumers().get(name))
        .filter(Objects::nonNull)
        .mapToDouble(consumer -> (double) consumer.lag())
        .max()
        .orElse(Double.NaN);
  }
}
