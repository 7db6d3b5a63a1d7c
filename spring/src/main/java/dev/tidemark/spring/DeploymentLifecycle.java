package dev.tidemark.spring;

import org.springframework.context.SmartLifecycle;

/**
 * Starts the deployments before the web server takes requests, and ends them after the last has
 * been answered.
 */
final class DeploymentLifecycle implements SmartLifecycle {
  /** The web server's is 2,048 below the default. */
  private static final int PHASE = DEFAULT_PHASE - 4096;

  private final Deployments deployments;
  private volatile boolean running;

  DeploymentLifecycle(Deployments deployments) {
    this.deployments = deployments;
  }

  @Override
  public void start() {
    deployments.start();
    running = true;
  }

  @Override
  public void stop() {
    running = false;
    deployments.close();
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }

  Deployments deployments() {
    return deployments;
  }
}
