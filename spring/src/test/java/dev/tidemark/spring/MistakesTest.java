package dev.tidemark.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.declare.Status;
import dev.tidemark.spring.shop.Shop.Placed;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Each of these is found before anything is put, so there is no node. */
class MistakesTest {
  @TidemarkHandler(name = "a")
  record Silent() {}

  @TidemarkHandler(name = "a")
  record TwoParameters() {
    @On
    void on(Placed placed, String more) {}
  }

  @TidemarkHandler(name = "a")
  record NoEvent() {
    @On
    void on(String text) {}
  }

  @TidemarkHandler(name = "a", timeout = "soon")
  record NoDuration() {}

  @TidemarkHandler(name = "a", timeout = "${wait:30}")
  record NoUnit() {}

  @TidemarkHandler(name = "a", streams = "order-,cart-")
  record ListInOnePrefix() {}

  @TidemarkHandler(name = "a", streams = "${absent}")
  record NoSuchProperty() {}

  @TidemarkReadModel(name = "a")
  record NoDatabase() {
    @On
    void on(Placed placed) {}
  }

  record Unannotated() {
    @On
    void on(Placed placed) {}
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        Arguments.of(Silent.class, "handles no event"),
        Arguments.of(TwoParameters.class, "must take one event"),
        Arguments.of(NoEvent.class, "@EventType"),
        Arguments.of(NoDuration.class, "timeout must be a duration"),
        Arguments.of(NoUnit.class, "timeout needs a unit, as in 30s"),
        Arguments.of(ListInOnePrefix.class, "no comma or wildcard"),
        Arguments.of(NoSuchProperty.class, "placeholder 'absent'"),
        Arguments.of(NoDatabase.class, "one DataSource"),
        Arguments.of(Unannotated.class, "is no @TidemarkReadModel"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void aMistakeStopsTheApplicationAndNamesTheBean(Class<?> bean, String problem) {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(TidemarkAutoConfiguration.class))
        .withPropertyValues("tidemark.connection=127.0.0.1:1")
        .withBean("culprit", bean)
        .run(
            context ->
                assertThat(context.getStartupFailure())
                    .cause()
                    .hasMessageContainingAll("bean 'culprit'", problem));
  }

  record Tenants(String currentLog, List<String> logs) implements TidemarkTenants {}

  private static ApplicationContextRunner withTenants() {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(TidemarkAutoConfiguration.class))
        .withPropertyValues("tidemark.connection=127.0.0.1:1")
        .withBean(Tenants.class, () -> new Tenants("acme", List.of("acme", "globex")));
  }

  @Test
  void aMistakeStopsAnApplicationWithTenantsToo() {
    withTenants()
        .withBean("culprit", Silent.class)
        .run(
            context ->
                assertThat(context.getStartupFailure())
                    .cause()
                    .hasMessageContaining("bean 'culprit'"));
  }

  @Test
  void tenantsThatWouldNotBeFollowedStopTheApplication() {
    withTenants()
        .withPropertyValues("tidemark.log=acme")
        .run(
            context ->
                assertThat(context.getStartupFailure())
                    .rootCause()
                    .hasMessageContaining("tidemark.log names one log"));
    withTenants()
        .withBean(Tidemark.class, () -> Tidemark.connect("127.0.0.1:1"))
        .run(
            context ->
                assertThat(context.getStartupFailure())
                    .rootCause()
                    .hasMessageContaining("would not follow"));
  }

  @Test
  void thePropertyChoosesTheLog() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(TidemarkAutoConfiguration.class))
        .withPropertyValues(
            "tidemark.connection=127.0.0.1:1?log=other",
            "tidemark.log=acme",
            "tidemark.declare=false")
        .run(context -> assertThat(context.getBean(Tidemark.class).logName()).isEqualTo("acme"));
  }

  @Test
  void aMisspeltPropertyStopsTheApplication() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(TidemarkAutoConfiguration.class))
        .withPropertyValues("tidemark.connection=127.0.0.1:1", "tidemark.declair=false")
        .run(
            context ->
                assertThat(context.getStartupFailure())
                    .rootCause()
                    .hasMessageContaining("tidemark.declair"));
  }

  @Test
  void healthIsDownForAStoppedConsumerAndOutOfServiceForAReplacedOne() {
    assertThat(
            Stream.of(Status.State.values())
                .map(
                    state ->
                        HealthReport.of(
                                new Status(true, Map.of("a", new Status.Consumer(state, 0, ""))))
                            .code()))
        .containsExactly("UP", "UP", "UP", "OUT_OF_SERVICE", "DOWN");
    assertThat(HealthReport.of(new Status(false, Map.of())).code()).isEqualTo("DOWN");
  }
}
