package dev.tidemark.node.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cluster.proto.Description;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.Propagator;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RuntimeWarningsTest {
  private static final Catalog WITH_PROJECTION =
      Catalog.newBuilder()
          .putPropagators(
              "p", Propagator.newBuilder().setProjection(Projection.getDefaultInstance()).build())
          .build();

  private static Map<String, Description> nodes(String first, String second) {
    return Map.of(
        "a",
        Description.newBuilder().setRuntime(first).build(),
        "b",
        Description.newBuilder().setRuntime(second).build());
  }

  @Test
  void projectionsOnUnlikeRuntimesAreWarnedOf() {
    Map<String, Description> unlike = nodes("Java 17 on amd64", "Java 25 on amd64");

    assertThat(RuntimeWarnings.of(unlike, WITH_PROJECTION))
        .singleElement()
        .asString()
        .contains("a has Java 17 on amd64, b has Java 25 on amd64");
    assertThat(RuntimeWarnings.of(unlike, Catalog.getDefaultInstance())).isEmpty();
    assertThat(RuntimeWarnings.of(nodes("Java 17 on amd64", "Java 17 on amd64"), WITH_PROJECTION))
        .isEmpty();
    assertThat(RuntimeWarnings.of(nodes("Java 17 on amd64", ""), WITH_PROJECTION)).isEmpty();
  }
}
