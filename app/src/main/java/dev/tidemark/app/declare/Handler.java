package dev.tidemark.app.declare;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.event.Erased;
import dev.tidemark.app.event.Recorded;
import dev.tidemark.app.event.Redacted;
import dev.tidemark.app.internal.Cause;
import dev.tidemark.app.internal.ErasureCodec;
import dev.tidemark.app.internal.EventCodec;
import dev.tidemark.app.internal.EventMetadata;
import dev.tidemark.client.Attachment;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.v1.PutSubscriptionRequest;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Code that reacts to events, such as a process manager. One instance of the application runs it,
 * and the others stand by. A new handler begins at the start of the log.
 *
 * <p>It gets each event at least once. The commands that it executes and the events that it
 * appends, on its own thread, are written once however often it runs. So let a failed command fail
 * the handler: executing it again in the same run would count as another command.
 */
public final class Handler implements Declaration {
  /** Returning means that the event is finished. After an exception it comes again. */
  @FunctionalInterface
  public interface Action<E> {
    /** It may block. */
    void handle(Recorded<E> event) throws Exception;
  }

  private final String name;
  private final ConsumerSettings settings;
  private final Routes<Attachment> routes;

  private Handler(String name, ConsumerSettings settings, Routes<Attachment> routes) {
    this.name = name;
    this.settings = settings;
    this.routes = routes;
  }

  /** The name is that of its subscription. */
  public static Handler named(String name) {
    return new Handler(name, ConsumerSettings.DEFAULT, new Routes<>(List.of()));
  }

  @Override
  public String name() {
    return name;
  }

  /**
   * Handles a record type, or all those of a sealed interface. Events of other types are not
   * delivered. The type may also be {@link Erased} or {@link Redacted}.
   */
  @SuppressWarnings("unchecked") // A route gets only events of its type.
  public <E> Handler on(Class<E> type, Action<E> action) {
    return new Handler(
        name,
        settings,
        routes.with(type, (event, attachment) -> action.handle((Recorded<E>) event)));
  }

  /**
   * See {@link Declaration}. It keeps its place, and gets the types that a version adds from then
   * on.
   */
  public Handler version(int version) {
    return new Handler(name, settings.withVersion(version), routes);
  }

  /** Only the streams with these prefixes. */
  public Handler streams(String... prefixes) {
    return new Handler(name, settings.withStreams(prefixes), routes);
  }

  /**
   * Stops on an event that has failed for this long, until an operator acts. By default it never
   * does.
   */
  public Handler retryFor(Duration time) {
    return new Handler(name, settings.withRetryFor(time), routes);
  }

  /**
   * After this long on one event it is interrupted, and another instance may take over. The default
   * is 30 seconds.
   */
  public Handler timeout(Duration timeout) {
    return new Handler(name, settings.withTimeout(timeout), routes);
  }

  /** Handles up to so many streams side by side, and each stream in order. */
  public Handler parallel(int streams) {
    return new Handler(name, settings.withParallel(streams), routes);
  }

  PutSubscriptionRequest request() {
    return settings.request(name, routes.codec().typeNames(), routes.takesErasures());
  }

  /**
   * An event of a type that a higher version has added makes this one leave, so that the other gets
   * it.
   */
  StatusWatch.Running start(Tidemark tidemark) {
    var unknownType = new CompletableFuture<String>();
    Subscription subscription = subscribe(tidemark, unknownType);
    var unused = unknownType.thenRunAsync(subscription::close);
    return new StatusWatch.Running(name, null, subscription, unknownType);
  }

  private Subscription subscribe(Tidemark tidemark, CompletableFuture<String> unknownType) {
    EventCodec codec = routes.codec();
    Set<String> known = Set.copyOf(codec.typeNames());
    return tidemark
        .client()
        .subscribe(
            Subscribe.named(name).appendingOnce(),
            (event, attachment) -> {
              boolean notice = event.getType().equals(ErasureCodec.NOTICE);
              if (notice ? !routes.takesErasures() : !known.contains(event.getType())) {
                unknownType.complete(event.getType());
                throw new IllegalStateException("a higher version has added " + event.getType());
              }
              var metadata = EventMetadata.of(event);
              Recorded<?> recorded = Routes.decode(codec, event, metadata);
              String log = tidemark.logName();
              try (Tidemark.Scope unusedScope = tidemark.enter(log);
                  Cause unused = Cause.begin(log, name, attachment.resets(), recorded)) {
                routes.dispatch(tidemark, name, recorded, metadata, attachment);
              }
            });
  }
}
