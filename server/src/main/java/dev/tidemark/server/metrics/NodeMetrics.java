package dev.tidemark.server.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a node's scrape shows. The series of a log other than "default" have the label {@code
 * log}; those of "default" and of the process do not.
 */
public final class NodeMetrics implements AutoCloseable {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final MultiGauge broken =
      MultiGauge.builder("tidemark.log.closed")
          .description("1 while this node has closed its copy of a log after a failure")
          .register(registry);
  private @Nullable JvmGcMetrics collections;

  public MeterRegistry registry() {
    return registry;
  }

  /** Where the meters of a log other than "default" go, until {@link #forget}. */
  public CompositeMeterRegistry registryOf(String log) {
    var labelled = new CompositeMeterRegistry();
    labelled.config().commonTags("log", log);
    return labelled.add(registry);
  }

  /** Takes a log's series off the scrape, where a late append or refresh cannot put them back. */
  public void forget(CompositeMeterRegistry ofLog) {
    ofLog.remove(registry);
    ofLog.getMeters().forEach(meter -> registry.remove(meter.getId()));
  }

  public synchronized String scrape(List<Metrics> logs, List<String> brokenLogs) {
    if (collections == null) {
      // Not at the start, which loading the management beans would slow.
      collections = new JvmGcMetrics();
      List.of(
              collections,
              new JvmMemoryMetrics(),
              new JvmThreadMetrics(),
              new ProcessorMetrics(),
              new FileDescriptorMetrics(),
              new UptimeMetrics())
          .forEach(binder -> binder.bindTo(registry));
    }

    logs.forEach(Metrics::refresh);
    broken.register(
        brokenLogs.stream()
            .<MultiGauge.Row<?>>map(log -> MultiGauge.Row.of(Tags.of("log", log), 1))
            .toList());
    return registry.scrape();
  }

  @Override
  public synchronized void close() {
    if (collections != null) {
      collections.close();
    }
  }
}
