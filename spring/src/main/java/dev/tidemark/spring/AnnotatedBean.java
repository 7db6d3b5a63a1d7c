package dev.tidemark.spring;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.declare.Declaration;
import dev.tidemark.app.declare.Handler;
import dev.tidemark.app.declare.ReadModel;
import dev.tidemark.app.event.Recorded;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Turns a bean with {@link On} methods into the handler or the read model that its annotation
 * describes.
 */
record AnnotatedBean(ApplicationContext context, String name) {
  /** One of its methods. */
  private record Target(Object bean, Method method, Class<?> eventType, boolean takesRecorded) {
    void call(Recorded<?> event) throws Exception {
      try {
        method.invoke(bean, takesRecorded ? event : event.event());
      } catch (InvocationTargetException thrown) {
        ReflectionUtils.rethrowException(thrown.getTargetException());
      }
    }
  }

  /** Null for a bean that has nothing to do with events. */
  @Nullable Declaration declaration() {
    Class<?> type = context.getType(name, false);
    if (type == null
        || type.getName().startsWith("org.springframework.")
        || !AnnotationUtils.isCandidateClass(type, On.class)) {
      return null;
    }
    TidemarkReadModel model = context.findAnnotationOnBean(name, TidemarkReadModel.class, false);
    TidemarkHandler handler = context.findAnnotationOnBean(name, TidemarkHandler.class, false);
    if (model != null && handler != null) {
      throw new DeclarationException("it cannot be both a read model and a handler");
    } else if (model != null) {
      return readModel(model);
    } else if (handler != null) {
      return handler(handler);
    } else if (hasOnMethods(type)) {
      throw new DeclarationException(
          "it has an @On method, but is no @TidemarkReadModel or @TidemarkHandler");
    }
    return null;
  }

  private static boolean hasOnMethods(Class<?> type) {
    try {
      return !methodsOf(type).isEmpty();
    } catch (IllegalStateException ofALibraryThatNamesMissingClasses) {
      return false;
    }
  }

  private ReadModel readModel(TidemarkReadModel declared) {
    if (!ClassUtils.isPresent(
        "org.springframework.jdbc.datasource.DataSourceUtils", context.getClassLoader())) {
      throw new DeclarationException(
          "a read model needs a database: add Spring Boot's starter for JDBC or for JPA");
    }
    ReadModel model =
        ReadModel.named(declared.name(), SpringTransactions.of(context))
            .version(declared.version())
            .streams(prefixes(declared.streams()))
            .timeout(duration("timeout", declared.timeout()));
    for (Target target : targets()) {
      model = model.on(target.eventType(), (event, transaction) -> target.call(event));
    }
    return model;
  }

  private Handler handler(TidemarkHandler declared) {
    Handler handler =
        Handler.named(declared.name())
            .version(declared.version())
            .streams(prefixes(declared.streams()))
            .timeout(duration("timeout", declared.timeout()))
            .parallel(declared.parallel());
    for (Target target : targets()) {
      handler = handler.on(target.eventType(), target::call);
    }
    return resolve(declared.retryFor()).equals("forever")
        ? handler
        : handler.retryFor(duration("retryFor", declared.retryFor()));
  }

  private String resolve(String text) {
    try {
      return context.getEnvironment().resolveRequiredPlaceholders(text);
    } catch (IllegalArgumentException unresolved) {
      throw new DeclarationException(String.valueOf(unresolved.getMessage()), unresolved);
    }
  }

  private String[] prefixes(String[] declared) {
    String[] prefixes = Stream.of(declared).map(this::resolve).toArray(String[]::new);
    for (String prefix : prefixes) {
      if (prefix.contains(",") || prefix.endsWith("*")) {
        throw new DeclarationException(
            "streams takes prefixes such as {\"order-\", \"cart-\"}, with no comma or wildcard in one, not \""
                + prefix
                + '"');
      }
    }
    return prefixes;
  }

  private Duration duration(String setting, String declared) {
    String text = resolve(declared);
    // Spring would take it for milliseconds.
    if (text.matches("[+-]?\\d+")) {
      throw new DeclarationException(setting + " needs a unit, as in " + text + "s");
    }
    try {
      return DurationStyle.detectAndParse(text);
    } catch (IllegalArgumentException malformed) {
      throw new DeclarationException(
          setting + " must be a duration such as 30s, not \"" + text + '"', malformed);
    }
  }

  private List<Target> targets() {
    Object bean = context.getBean(name);
    return methodsOf(AopUtils.getTargetClass(bean)).stream()
        .map(method -> target(bean, method))
        .toList();
  }

  /** In a fixed order, since several may take one event. */
  private static List<Method> methodsOf(Class<?> type) {
    ReflectionUtils.MethodFilter annotated =
        method -> AnnotationUtils.findAnnotation(method, On.class) != null;
    return MethodIntrospector.selectMethods(type, annotated).stream()
        .sorted(Comparator.comparing(Method::toString))
        .toList();
  }

  private static Target target(Object bean, Method method) {
    if (method.getParameterCount() != 1
        || method.getReturnType() != void.class
        || Modifier.isPrivate(method.getModifiers())) {
      throw new DeclarationException(
          "@On method "
              + method.getName()
              + " must take one event, return void, and not be private");
    }
    ResolvableType parameter = ResolvableType.forMethodParameter(method, 0);
    boolean takesRecorded = parameter.toClass() == Recorded.class;
    Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
    ReflectionUtils.makeAccessible(invocable);
    return new Target(
        bean,
        invocable,
        (takesRecorded ? parameter.getGeneric(0) : parameter).toClass(),
        takesRecorded);
  }
}
