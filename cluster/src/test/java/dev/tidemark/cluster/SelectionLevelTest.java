package dev.tidemark.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Group;
import dev.tidemark.policy.proto.Subscription;
import org.junit.jupiter.api.Test;

class SelectionLevelTest {
  private static int levelOf(Subscription.Builder selection) {
    FeatureLevel.Need need =
        FeatureLevel.neededBy(
            Change.newBuilder()
                .setPutPropagator(Change.PutPropagator.newBuilder().setSubscription(selection))
                .build());
    return need == null ? FeatureLevel.FIRST : need.level();
  }

  private static int levelOf(Group.Builder group) {
    return levelOf(Subscription.newBuilder().setGroup(group));
  }

  @Test
  void whatAnOlderNodeWouldMisreadWaitsForTheUpgrade() {
    assertThat(levelOf(Subscription.newBuilder().setTypePattern("^(?!a)")))
        .isEqualTo(FeatureLevel.DIALECTS);
    assertThat(levelOf(Subscription.newBuilder().setStreamPattern("^(?!a)")))
        .isEqualTo(FeatureLevel.DIALECTS);
    assertThat(levelOf(Group.newBuilder().setStream("$bc-1"))).isEqualTo(FeatureLevel.DIALECTS);
    assertThat(levelOf(Group.newBuilder().setStrategy(Group.Strategy.PINNED_BY_CORRELATION)))
        .isEqualTo(FeatureLevel.DIALECTS);
    assertThat(levelOf(Subscription.newBuilder().setTypePattern("^[^$]")))
        .isEqualTo(FeatureLevel.FIRST);
    assertThat(levelOf(Group.newBuilder().setStrategy(Group.Strategy.PINNED)))
        .isEqualTo(FeatureLevel.FIRST);
  }
}
