package dev.tidemark.node.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.node.api.CatalogMessages;
import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.v1.Policy;
import org.junit.jupiter.api.Test;

class PutConditionsTest {
  private static Change createOnly(int replicas) {
    Policy put = Policy.newBuilder().setName("p").setReplicas(replicas).setCreateOnly(true).build();
    var change = Change.newBuilder().setPutPolicy(CatalogMessages.policy(put));
    PutConditions.addTo(change, put);
    return change.build();
  }

  @Test
  void aRepeatedPutIsToldFromARival() {
    Catalog after =
        CatalogChanges.apply(Catalog.getDefaultInstance(), createOnly(1), 0, 0).catalog();

    assertThat(CatalogChanges.apply(after, createOnly(1), 0, 0).refusal().kind())
        .isEqualTo(Refusal.Kind.CHANGED);
    assertThat(PutConditions.isInEffect(createOnly(1), after, 0)).isTrue();
    assertThat(PutConditions.isInEffect(createOnly(2), after, 0)).isFalse();
    assertThat(FeatureLevel.neededBy(createOnly(1)).level()).isEqualTo(FeatureLevel.DIALECTS);
  }
}
