package dev.tidemark.app.declare;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.Tidemark;
import dev.tidemark.app.declare.StatusWatch.Running;
import dev.tidemark.client.Admin;
import dev.tidemark.client.RejectedException;
import dev.tidemark.v1.Propagator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One instance of an application, as the cluster sees it: its declarations are put, and its
 * handlers and read models run. Any number of instances may start at once, old and new ones alike.
 *
 * <pre>{@code
 * try (var deployment = Deployment.of(tidemark).add(bookings).add(policy).start()) {
 *   serveRequests();
 * }
 * }</pre>
 */
public final class Deployment implements AutoCloseable {
  private final List<Running> consumers = new CopyOnWriteArrayList<>();
  private final StatusWatch watch;

  private Deployment(Admin admin) {
    watch = new StatusWatch(admin, consumers);
  }

  /** With no declarations yet, for the {@linkplain Tidemark#logName present log}. */
  public static Builder of(Tidemark tidemark) {
    return new Builder(tidemark.log(tidemark.logName()));
  }

  /** It never blocks, and is up to two seconds old. */
  public Status status() {
    return watch.status();
  }

  /**
   * Gives each handler five seconds to finish its event, and leaves so that another instance takes
   * over at once.
   */
  @Override
  public void close() {
    watch.close();
    consumers.forEach(consumer -> consumer.subscription().close());
  }

  /** The declarations of an application. */
  public static final class Builder {
    private record Declared(String origin, Declaration declaration) {}

    private final Tidemark tidemark;
    private final Admin admin;
    private final List<Declared> declared = new ArrayList<>();
    private boolean puts = true;

    private Builder(Tidemark tidemark) {
      this.tidemark = tidemark;
      admin = tidemark.client().admin();
    }

    /** The order does not matter. */
    public Builder add(Declaration declaration) {
      return add(
          declaration.getClass().getSimpleName() + " \"" + declaration.name() + '"', declaration);
    }

    /** {@code origin} says where it is declared, in the message of a mistake. */
    public Builder add(String origin, Declaration declaration) {
      for (Declared other : declared) {
        if (other.declaration().name().equals(declaration.name())
            && (other.declaration() instanceof Policy) == (declaration instanceof Policy)) {
          throw new DeclarationException(
              origin + " has the same name as " + other.origin() + ": " + declaration.name());
        }
      }
      declared.add(new Declared(origin, declaration));
      return this;
    }

    /**
     * Only runs the handlers and read models, for an instance that lacks the admin role. Another
     * must have put them.
     */
    public Builder withoutPutting() {
      puts = false;
      return this;
    }

    /**
     * Returns once the instance can serve. A new version of a read model or a projection is built
     * first, which takes as long as reading the log does.
     *
     * @throws DeclarationException if something cannot work. It names the declaration
     */
    public Deployment start() {
      // Mistakes that need no server are found before anything is put.
      each(Handler.class, Handler::request);
      each(ReadModel.class, ReadModel::request);
      if (puts && admin.status().getFeatureLevel() == 0) {
        throw new DeclarationException(
            "the cluster's release knows no declarations: upgrade it first");
      }
      var deployment = new Deployment(admin);
      try {
        run(deployment);
        return deployment;
      } catch (RuntimeException e) {
        deployment.close();
        throw e;
      }
    }

    /** Handlers start late, since their commands need the policies. */
    private void run(Deployment deployment) {
      var running = new HashMap<String, Running>();
      Consumer<Running> note =
          one -> {
            deployment.consumers.add(one);
            running.put(one.name(), one);
          };
      var readiness = new Readiness(admin);
      Consumer<ReadModel> awaitModel =
          model ->
              readiness.awaitReadModel(
                  model.versions(),
                  Objects.requireNonNull(running.get(model.name())).subscription(),
                  isInPolicy(model));
      Consumer<Policy> putPolicy =
          policy ->
              admin.putPolicy(policy.request(name -> subscriptionOf(name, running.get(name))));

      eachPut(Projection.class, projection -> admin.putProjection(projection.request()));
      eachPut(ReadModel.class, this::put);
      each(ReadModel.class, model -> note.accept(model.start(tidemark)));
      eachPut(
          Projection.class,
          projection -> readiness.awaitProjection(projection.request(), isInPolicy(projection)));
      eachPut(ReadModel.class, awaitModel);
      eachPut(Policy.class, policy -> !waitsForHandler(policy), putPolicy);

      eachPut(Handler.class, handler -> admin.putSubscription(handler.request()));
      each(Handler.class, handler -> note.accept(handler.start(tidemark)));
      eachPut(Handler.class, this::isInPolicy, handler -> readiness.awaitHandler(handler.name()));
      eachPut(Policy.class, this::waitsForHandler, putPolicy);

      // An older instance may have put a policy first, with its own version of a read model in it.
      eachPut(ReadModel.class, awaitModel);
      deployment.watch.start();
    }

    private void put(ReadModel model) {
      ReadModelVersions versions = model.versions();
      List<Propagator> listed = admin.listPropagators();
      Propagator own =
          listed.stream()
              .filter(one -> one.getName().equals(versions.own()))
              .findAny()
              .orElse(null);
      if (own == null && versions.isReplaced(listed)) {
        throw new DeclarationException(
            "its version is gone: " + versions.newest(listed) + " has replaced it");
      }
      admin.putSubscription(model.request());
      if (own != null && own.getPoliciesCount() == 0 && own.hasFault()) {
        try {
          admin.retry(versions.own()); // This build may have mended it.
        } catch (RejectedException byAnotherInstanceAlready) {
          // If the fault is still there, the wait for the read model reports it.
        }
      }
    }

    private boolean waitsForHandler(Policy policy) {
      return declared.stream()
          .anyMatch(
              one ->
                  one.declaration() instanceof Handler handler && policy.waitsFor(handler.name()));
    }

    private <D extends Declaration> void eachPut(Class<D> kind, Consumer<D> step) {
      eachPut(kind, any -> true, step);
    }

    private <D extends Declaration> void eachPut(
        Class<D> kind, Predicate<D> chosen, Consumer<D> step) {
      each(
          kind,
          one -> {
            if (puts && chosen.test(one)) {
              step.accept(one);
            }
          });
    }

    private String subscriptionOf(String name, @Nullable Running model) {
      ReadModelVersions versions = model == null ? null : model.versions();
      return versions == null ? name : versions.newest(admin.listPropagators());
    }

    private boolean isInPolicy(Declaration propagator) {
      return declared.stream()
          .anyMatch(
              one ->
                  one.declaration() instanceof Policy policy && policy.waitsFor(propagator.name()));
    }

    private <D extends Declaration> void each(Class<D> kind, Consumer<D> step) {
      for (Declared one : declared) {
        try {
          if (kind.isInstance(one.declaration())) {
            step.accept(kind.cast(one.declaration()));
          }
        } catch (DeclarationException | RejectedException | CompletionException mistake) {
          throw new DeclarationException(one.origin() + ": " + mistake.getMessage(), mistake);
        }
      }
    }
  }
}
