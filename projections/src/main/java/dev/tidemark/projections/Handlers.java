package dev.tidemark.projections;

import dev.tidemark.log.Event;
import dev.tidemark.log.Filter;
import dev.tidemark.policy.proto.Propagator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A projection's script over the life of its runner: loaded when first needed, loaded again after a
 * failure has ended its context, and kept from an event that kills the process.
 */
final class Handlers implements AutoCloseable {
  private final Propagator projection;
  private final Watchdog.Watch watch;
  private final CrashMarker marker;
  private @Nullable Script script;
  private volatile @Nullable Event running;

  Handlers(Propagator projection, Watchdog.Watch watch, CrashMarker marker) {
    this.projection = projection;
    this.watch = watch;
    this.marker = marker;
  }

  /** If the source does not load here, it selects everything, and so faults on the next event. */
  Filter filter() {
    try {
      return script().shape().filter();
    } catch (ScriptFailure e) {
      return Filter.ALL;
    }
  }

  /** Whether the updates so far have rows apart from their states. */
  boolean transformed() {
    return script != null && script.shape().transformed();
  }

  /** The event that a handler has now, for any thread. */
  @Nullable Event running() {
    return running;
  }

  @Nullable Update apply(Event event, Orders orders, Function<String, @Nullable String> states)
      throws ScriptFailure {
    if (marker.condemns(event.position())) {
      throw ScriptFailure.local("a node died twice running while it handled this event", 0);
    }
    Script loaded = script();
    if (!loaded.shape().filter().matches(event.stream(), event.body().type())) {
      return null;
    }
    running = event;
    marker.enter(event.position(), orders.catalogVersion());
    try {
      return loaded.apply(event, states);
    } finally {
      marker.leave();
      running = null;
      if (!loaded.isUsable()) {
        // At once, since its garbage may be most of the heap.
        loaded.close();
      }
    }
  }

  private Script script() throws ScriptFailure {
    if (script == null || !script.isUsable()) {
      try {
        WarmUp.once(watch);
        script = Script.load(projection.getName(), projection.getProjection().getSource(), watch);
      } catch (ScriptFailure e) {
        // The event is not to blame, so it must not be parked.
        throw ScriptFailure.local("the source did not load: " + e.getMessage(), 0);
      }
    }
    return script;
  }

  @Override
  public void close() {
    if (script != null) {
      script.close();
    }
  }
}
