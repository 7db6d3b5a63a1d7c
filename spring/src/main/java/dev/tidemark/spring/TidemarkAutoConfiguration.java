package dev.tidemark.spring;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.Listener;
import dev.tidemark.app.Tidemark;
import io.opentelemetry.api.OpenTelemetry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Gives an application its {@link Tidemark}, and adds what fits the libraries that it has. */
@AutoConfiguration
@EnableConfigurationProperties(TidemarkProperties.class)
public class TidemarkAutoConfiguration {
  @Bean
  @ConditionalOnMissingBean
  Tidemark tidemark(
      TidemarkProperties properties,
      ObjectProvider<OpenTelemetry> tracing,
      ObjectProvider<Listener> listener,
      TenantRouting routing) {
    Tidemark.Builder builder = Tidemark.builder(properties.connection());
    String log = properties.log();
    if (log != null && routing.hasTenants()) {
      throw new DeclarationException(
          "tidemark.log names one log, but TidemarkTenants gives each tenant its own: remove one of the two");
    } else if (log != null) {
      builder.log(log);
    } else if (routing.hasTenants()) {
      routing.follow(builder);
    }
    tracing.ifUnique(builder::tracing);
    listener.ifUnique(builder::listener);
    return builder.build();
  }

  @Bean
  DeploymentLifecycle tidemarkDeployment(
      Tidemark tidemark,
      TidemarkProperties properties,
      TenantRouting routing,
      ApplicationContext context) {
    var beans = new DeclaredBeans(context, properties.declare());
    return new DeploymentLifecycle(
        routing.hasTenants()
            ? routing.deployments(tidemark, beans)
            : new SingleDeployment(tidemark, beans));
  }

  @Bean
  TenantRouting tidemarkTenantRouting(ApplicationContext context) {
    return new TenantRouting(context);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
  static class Metrics {
    @Bean
    @ConditionalOnMissingBean(Listener.class)
    ApplicationMeters tidemarkMeters(ObjectProvider<DeploymentLifecycle> deployment) {
      return new ApplicationMeters(deployment);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication
  static class Web {
    @Bean
    ProblemDetails tidemarkProblemDetails() {
      return new ProblemDetails();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  static class HealthOfBoot3 {
    @Bean
    org.springframework.boot.actuate.health.HealthIndicator tidemarkHealthIndicator(
        DeploymentLifecycle deployment) {
      return () -> {
        var report = deployment.deployments().health();
        return org.springframework.boot.actuate.health.Health.status(report.code())
            .withDetails(report.details())
            .build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  static class HealthOfBoot4 {
    @Bean
    org.springframework.boot.health.contributor.HealthIndicator tidemarkHealthIndicator(
        DeploymentLifecycle deployment) {
      return () -> {
        var report = deployment.deployments().health();
        return org.springframework.boot.health.contributor.Health.status(report.code())
            .withDetails(report.details())
            .build();
      };
    }
  }
}
