package dev.tidemark.client;

import static dev.tidemark.client.ScriptedNode.committed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A client keeps to one cluster. An append's position tells which node took it. */
class ClusterChoiceTest extends TwoNodes {
  private final Set<ScriptedNode> written = ConcurrentHashMap.newKeySet();
  private final String both = first.address() + "," + second.address();
  private final TidemarkClient hasty =
      TidemarkClient.builder(both).deadline(Duration.ofSeconds(3)).build();

  @BeforeEach
  void takeAppends() {
    first.lineage = List.of("old");
    second.lineage = List.of("old");
    first.onAppend(entry -> committed(write(first, 1)));
    second.onAppend(entry -> committed(write(second, 2)));
  }

  @AfterEach
  void closeHasty() {
    hasty.close();
  }

  private long write(ScriptedNode node, long position) {
    written.add(node);
    return position;
  }

  @Test
  void aNewClientOfTwoClustersWritesToNeitherUntilOneIsGone() {
    second.lineage = List.of("other");

    try (var fresh = TidemarkClient.builder(both).failWhenRefused().build()) {
      assertThatThrownBy(() -> fresh.append(order()))
          .hasMessageContainingAll(
              "different clusters",
              first.address() + " has log old",
              second.address() + " has log other");
      assertThat(written).isEmpty();

      first.close();
      await().ignoreExceptions().until(() -> fresh.append(order()).getPosition() == 2);
    }
  }

  @Test
  void aNewClientPassesOverWhatIsLeftOfARestoredCluster() {
    first.leader = "";
    second.lineage = List.of("restored", "old");

    assertThat(client.append(order()).getPosition()).isEqualTo(2);
  }

  @Test
  void aNodeThatComesBackWithAnotherLogIsPassedOver() {
    client.append(order());

    replace(first, "other");

    assertThat(client.append(order()).getPosition()).isEqualTo(2);
    assertThat(written).containsOnly(second);
  }

  @Test
  void anotherLogIsRefusedWhileTheRestOfTheClusterIsDown() {
    use(hasty);

    second.close();
    replace(first, "other");

    assertRefused(hasty);
  }

  @Test
  void aLoneNodeDoesNotStandInForALargerCluster() {
    try (var ofFirst =
        TidemarkClient.builder(first.address()).deadline(Duration.ofSeconds(3)).build()) {
      use(ofFirst);

      first.close();
      first.alone = true;
      replace(first, "other");

      assertRefused(ofFirst);
    }
  }

  @Test
  void aClusterThatIsReplacedAtEveryAddressIsFollowed() {
    client.append(order());

    replace(first, "other");
    replace(second, "other");

    assertThat(client.append(order()).getPosition()).isPositive();
  }

  @Test
  void aRestoredCopyIsPassedOverWhileTheOriginalRuns() {
    client.append(order());

    replace(first, "restored", "old");

    assertThat(client.append(order()).getPosition()).isEqualTo(2);
    assertThat(written).containsOnly(second);
  }

  @Test
  void aRestoreIsFollowedAndSoIsASecondOfTheSameBackup() {
    client.append(order());
    first.close();

    replace(second, "restored", "old");
    assertThat(client.append(order()).getPosition()).isEqualTo(2);
    replace(second, "restored again", "old");
    assertThat(client.append(order()).getPosition()).isEqualTo(2);
  }

  @Test
  void aClientNeverGoesBackToTheLogThatItLeft() {
    use(hasty);
    first.close();
    replace(second, "restored", "old");
    use(hasty);

    second.close();
    replace(first, "old");

    assertRefused(hasty);
  }

  /** The short deadline may pass on a slow machine. */
  private static void use(TidemarkClient client) {
    await().ignoreExceptions().until(() -> client.append(order()).getPosition() > 0);
  }

  private void replace(ScriptedNode node, String... lineage) {
    node.close();
    node.lineage = List.of(lineage);
    written.clear();
    node.restart();
  }

  private void assertRefused(TidemarkClient client) {
    assertThatThrownBy(() -> client.append(order())).isInstanceOf(UnknownOutcomeException.class);
    assertThat(written).isEmpty();
  }
}
