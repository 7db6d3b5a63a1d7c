package dev.tidemark.spring;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.declare.Deployment;
import dev.tidemark.app.declare.Status;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The declarations of an application that has one log. */
final class SingleDeployment implements Deployments {
  private final Tidemark tidemark;
  private final DeclaredBeans beans;
  private volatile @Nullable Deployment deployment;

  SingleDeployment(Tidemark tidemark, DeclaredBeans beans) {
    this.tidemark = tidemark;
    this.beans = beans;
  }

  @Override
  public void start() {
    deployment = beans.deploy(tidemark);
  }

  @Override
  public List<Status> statuses() {
    Deployment running = deployment;
    return List.of(running == null ? new Status(false, Map.of()) : running.status());
  }

  @Override
  public HealthReport health() {
    return HealthReport.of(statuses().get(0));
  }

  @Override
  public void close() {
    Deployment running = deployment;
    deployment = null;
    if (running != null) {
      running.close();
    }
  }
}
