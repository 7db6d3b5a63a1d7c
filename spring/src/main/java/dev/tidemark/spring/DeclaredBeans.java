package dev.tidemark.spring;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.Tidemark;
import dev.tidemark.app.declare.Declaration;
import dev.tidemark.app.declare.Deployment;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;

/** Makes deployments of the beans that are declarations. */
record DeclaredBeans(ApplicationContext context, boolean declares) {
  /** Returns once they run in that log. */
  Deployment deploy(Tidemark log) {
    Deployment.Builder builder = Deployment.of(log);
    // A read model tries the data source, which may route by the log.
    try (Tidemark.Scope unused = log.enter(log.logName())) {
      context
          .getBeansOfType(Declaration.class)
          .forEach((bean, declaration) -> builder.add("bean '" + bean + "'", declaration));
      for (String bean : context.getBeanDefinitionNames()) {
        Declaration declaration = annotated(bean);
        if (declaration != null) {
          builder.add("bean '" + bean + "'", declaration);
        }
      }
    }
    return (declares ? builder : builder.withoutPutting()).start();
  }

  private @Nullable Declaration annotated(String bean) {
    try {
      return new AnnotatedBean(context, bean).declaration();
    } catch (DeclarationException mistake) {
      throw new DeclarationException("bean '" + bean + "': " + mistake.getMessage(), mistake);
    }
  }
}
