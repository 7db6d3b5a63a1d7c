package dev.tidemark.policy.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.policy.catalog.CatalogChanges.ChangeResult;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import org.junit.jupiter.api.Test;

class DeclarationTest {
  private Catalog catalog = Catalog.getDefaultInstance();

  @Test
  void anOlderVersionIsNotPutBack() {
    assertThat(apply(declared(2, 2))).isNull();
    assertThat(apply(declared(1, 1))).isNull();

    assertThat(replicas()).isEqualTo(2);
  }

  @Test
  void aChangeNeedsAHigherVersion() {
    apply(declared(1, 1));

    assertThat(apply(declared(1, 2)).message()).contains("raise its version");
    assertThat(apply(declared(0, 2)).kind()).isEqualTo(Refusal.Kind.INVALID);
    assertThat(apply(declared(2, 2))).isNull();
    assertThat(replicas()).isEqualTo(2);
  }

  @Test
  void anOperatorsChangeOutlastsARestartAndADeletionDoesNot() {
    apply(declared(1, 1));
    apply(declared(1, 3).clearDeclaration());

    assertThat(apply(declared(1, 1))).isNull();
    assertThat(replicas()).isEqualTo(3);

    apply(Change.newBuilder().setDeletePolicy("p"));
    assertThat(catalog.getDeclarationsMap()).isEmpty();
    apply(declared(1, 1));
    assertThat(replicas()).isEqualTo(1);
  }

  private static Change.Builder declared(long version, int replicas) {
    var change = Change.newBuilder();
    change.getPutPolicyBuilder().setName("p").setReplicas(replicas);
    change.getDeclarationBuilder().setVersion(version).setFingerprint("replicas " + replicas);
    return change;
  }

  private Refusal apply(Change.Builder change) {
    ChangeResult result = CatalogChanges.apply(catalog, change.build(), 0, 0);
    catalog = result.catalog();
    return result.refusal();
  }

  private int replicas() {
    return catalog.getPoliciesOrThrow("p").getReplicas();
  }
}
