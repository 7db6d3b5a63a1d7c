package dev.tidemark.spring;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.Tidemark;
import org.springframework.context.ApplicationContext;
import org.springframework.util.function.SingletonSupplier;

/**
 * Makes the {@code Tidemark} bean follow the application's {@link TidemarkTenants}. It looks beans
 * up on first use, so that the application's may depend on that {@code Tidemark}.
 */
final class TenantRouting {
  private final ApplicationContext context;
  private final SingletonSupplier<TidemarkTenants> tenants;
  private final SingletonSupplier<Deployments> deployments;
  private boolean followed;

  TenantRouting(ApplicationContext context) {
    this.context = context;
    tenants = SingletonSupplier.of(() -> context.getBean(TidemarkTenants.class));
    deployments =
        SingletonSupplier.of(() -> context.getBean(DeploymentLifecycle.class).deployments());
  }

  boolean hasTenants() {
    return context.getBeanNamesForType(TidemarkTenants.class).length > 0;
  }

  void follow(Tidemark.Builder builder) {
    followed = true;
    builder.tenants(
        () -> tenants.obtain().currentLog(),
        log -> ((TenantDeployments) deployments.obtain()).admit(log));
  }

  Deployments deployments(Tidemark tidemark, DeclaredBeans beans) {
    if (!followed) {
      throw new DeclarationException(
          "the application's own Tidemark bean would not follow its TidemarkTenants: remove one of the two");
    }
    return new TenantDeployments(tidemark, () -> tenants.obtain().logs(), beans);
  }
}
