package dev.tidemark.app.declare;

import dev.tidemark.v1.PutSubscriptionRequest;
import dev.tidemark.v1.RetryFor;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The subscription behind a handler or a read model.
 *
 * @param retryFor null for ever
 */
record ConsumerSettings(
    int version,
    List<String> streamPrefixes,
    @Nullable Duration retryFor,
    Duration timeout,
    int parallel) {
  static final ConsumerSettings DEFAULT =
      new ConsumerSettings(1, List.of(), null, Duration.ofSeconds(30), 1);

  ConsumerSettings withVersion(int next) {
    return new ConsumerSettings(next, streamPrefixes, retryFor, timeout, parallel);
  }

  ConsumerSettings withStreams(String... prefixes) {
    return new ConsumerSettings(
        version, Definitions.sorted(List.of(prefixes)), retryFor, timeout, parallel);
  }

  ConsumerSettings withRetryFor(Duration next) {
    return new ConsumerSettings(version, streamPrefixes, next, timeout, parallel);
  }

  ConsumerSettings withTimeout(Duration next) {
    return new ConsumerSettings(version, streamPrefixes, retryFor, next, parallel);
  }

  ConsumerSettings withParallel(int next) {
    return new ConsumerSettings(version, streamPrefixes, retryFor, timeout, next);
  }

  /** A changed filter holds from the next position on. */
  PutSubscriptionRequest request(String subscription, List<String> types, boolean erasures) {
    var request =
        PutSubscriptionRequest.newBuilder()
            .setName(subscription)
            .setFilterFrom(0)
            .setDeclaration(
                Definitions.declaration(
                    version,
                    types,
                    streamPrefixes,
                    retryFor == null ? "forever" : retryFor,
                    timeout,
                    parallel,
                    erasures));
    request
        .getFilterBuilder()
        .setErasures(erasures)
        .addAllTypes(types)
        .addAllStreamPrefixes(streamPrefixes);
    request
        .getOptionsBuilder()
        .setHandlerTimeout(Definitions.message(timeout))
        .setParallel(parallel)
        .setRetryFor(
            retryFor == null
                ? RetryFor.newBuilder().setForever(true)
                : RetryFor.newBuilder().setDuration(Definitions.message(retryFor)));
    return request.build();
  }
}
