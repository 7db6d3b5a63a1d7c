package dev.tidemark.spring;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.NoTenantException;
import dev.tidemark.app.Tidemark;
import dev.tidemark.app.declare.Deployment;
import dev.tidemark.app.declare.Status;
import dev.tidemark.v1.Log;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Keeps the declarations running in every tenant's log. Each log starts on a thread of its own, so
 * one that is missing, broken or slow holds up only its own tenant's calls.
 */
final class TenantDeployments implements Deployments {
  private static final System.Logger LOG = System.getLogger(TenantDeployments.class.getName());
  private static final long REVIEW_SECONDS = 5;
  private static final long PATIENCE_SECONDS = 30;

  private record Deployed(Deployment deployment, String logId) {}

  private final Tidemark tidemark;
  private final Supplier<Collection<String>> listed;
  private final DeclaredBeans beans;
  private final Map<String, CompletableFuture<Deployed>> byLog = new ConcurrentHashMap<>();

  /** Why each log last failed to start, until it has started. */
  private final Map<String, String> problems = new ConcurrentHashMap<>();

  /** Null unless it is running. It changes under this object's lock, as do the logs. */
  private volatile @Nullable ExecutorService threads;

  TenantDeployments(Tidemark tidemark, Supplier<Collection<String>> listed, DeclaredBeans beans) {
    this.tidemark = tidemark;
    this.listed = listed;
    this.beans = beans;
  }

  /** What fails in every log is a mistake of the application's, and no tenant's trouble. */
  @Override
  public void start() {
    Set<String> logs = Set.copyOf(listed.get());
    var factory = new CustomizableThreadFactory("tidemark-tenants-");
    factory.setDaemon(true);
    ExecutorService started = Executors.newCachedThreadPool(factory);
    threads = started;
    List<DeclarationException> mistakes = new ArrayList<>();
    for (CompletableFuture<Deployed> attempt : logs.stream().map(this::deploy).toList()) {
      try {
        attempt.join();
      } catch (CompletionException failed) {
        if (failed.getCause() instanceof DeclarationException mistake) {
          mistakes.add(mistake);
        }
      }
    }
    if (!logs.isEmpty() && mistakes.size() == logs.size()) {
      close();
      throw mistakes.get(0);
    }
    started.execute(this::keepReviewing);
  }

  /**
   * Returns once the declarations run in the log, so that no command can pass by a policy that has
   * yet to be put. Before start-up it only checks that the log is a tenant's.
   */
  void admit(String log) {
    CompletableFuture<Deployed> attempt = byLog.get(log);
    if (attempt == null && !listed.get().contains(log)) {
      throw new NoTenantException("\"" + log + "\" is not among TidemarkTenants.logs()");
    } else if (threads == null) {
      return;
    }
    try {
      (attempt == null || attempt.isCompletedExceptionally() ? deploy(log) : attempt)
          .get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException failed) {
      Throwable cause = Objects.requireNonNullElse(failed.getCause(), failed);
      throw new TenantNotReadyException(log, String.valueOf(cause.getMessage()), cause);
    } catch (TimeoutException slow) {
      throw new TenantNotReadyException(log, "they are still starting", slow);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new TenantNotReadyException(log, "interrupted while they were starting", interrupted);
    }
  }

  /** Begins an attempt, unless one is under way or has worked. */
  private synchronized CompletableFuture<Deployed> deploy(String log) {
    CompletableFuture<Deployed> attempt = byLog.get(log);
    if (threads == null) {
      return CompletableFuture.failedFuture(
          new IllegalStateException("the application has stopped"));
    } else if (attempt == null || attempt.isCompletedExceptionally()) {
      attempt = CompletableFuture.supplyAsync(() -> startIn(log), threads);
      byLog.put(log, attempt);
    }
    return attempt;
  }

  private Deployed startIn(String name) {
    try {
      Tidemark log = tidemark.log(name);
      Deployment deployment = beans.deploy(log);
      try {
        var deployed = new Deployed(deployment, log.client().admin().findLeader().getLogId());
        problems.remove(name);
        return deployed;
      } catch (RuntimeException unanswered) {
        deployment.close();
        throw unanswered;
      }
    } catch (RuntimeException failure) {
      String problem = String.valueOf(failure.getMessage());
      if (!problem.equals(problems.put(name, problem))) {
        LOG.log(System.Logger.Level.WARNING, "Cannot start in log " + name + ": " + problem);
      }
      throw failure;
    }
  }

  private void keepReviewing() {
    try {
      while (threads != null) {
        TimeUnit.SECONDS.sleep(REVIEW_SECONDS);
        try {
          review();
        } catch (RuntimeException failure) {
          LOG.log(System.Logger.Level.WARNING, "Cannot review the tenants' logs: " + failure);
        }
      }
    } catch (InterruptedException stopped) {
      // The application is stopping.
    }
  }

  /** Follows the tenants that have come and gone, and the logs that were deleted and made anew. */
  private void review() {
    Set<String> known = Set.copyOf(byLog.keySet());
    Set<String> wanted = Set.copyOf(listed.get());
    known.stream().filter(log -> !wanted.contains(log)).forEach(this::undeploy);
    for (String log : wanted) {
      var unused = deploy(log);
    }
    for (Log log : tidemark.log("default").client().admin().listLogs()) {
      Deployed running = running(log.getName());
      if (running != null && !log.getLogId().isEmpty() && !log.getLogId().equals(running.logId())) {
        undeploy(log.getName());
        var unused = deploy(log.getName());
      }
    }
  }

  private void undeploy(String log) {
    CompletableFuture<Deployed> attempt;
    synchronized (this) {
      attempt = byLog.remove(log);
    }
    problems.remove(log);
    if (attempt != null) {
      var unused = attempt.thenAccept(deployed -> deployed.deployment().close());
    }
  }

  private @Nullable Deployed running(String log) {
    CompletableFuture<Deployed> attempt = byLog.get(log);
    return attempt != null && attempt.isDone() && !attempt.isCompletedExceptionally()
        ? attempt.join()
        : null;
  }

  @Override
  public List<Status> statuses() {
    return byLog.keySet().stream()
        .map(this::running)
        .filter(Objects::nonNull)
        .map(deployed -> deployed.deployment().status())
        .toList();
  }

  @Override
  public HealthReport health() {
    var reports = new TreeMap<String, HealthReport>();
    for (String log : byLog.keySet()) {
      Deployed running = running(log);
      reports.put(
          log,
          running == null
              ? HealthReport.down(problems.getOrDefault(log, "it is starting"))
              : HealthReport.of(running.deployment().status()));
    }
    return threads == null
        ? HealthReport.down("it is not running")
        : HealthReport.ofTenants(reports);
  }

  /** Closes the logs side by side, since each gives its handlers time to finish. */
  @Override
  public void close() {
    ExecutorService stopping;
    synchronized (this) {
      stopping = threads;
      threads = null;
    }
    if (stopping != null) {
      CompletableFuture.allOf(
              byLog.keySet().stream()
                  .map(log -> CompletableFuture.runAsync(() -> undeploy(log), stopping))
                  .toArray(CompletableFuture<?>[]::new))
          .join();
      stopping.shutdownNow();
    }
  }
}
