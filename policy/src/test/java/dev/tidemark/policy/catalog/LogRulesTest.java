package dev.tidemark.policy.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Placement;
import dev.tidemark.policy.proto.User;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LogRulesTest {
  private static final List<String> SIX = List.of("n1", "n2", "n3", "n4", "n5", "n6");

  private Catalog catalog = Catalog.getDefaultInstance();

  @Test
  void copiesAndLeadersSpreadEvenly() {
    for (int i = 0; i < 12; i++) {
      create("log" + i, 3, SIX);
    }

    for (String node : SIX) {
      assertThat(catalog.getLogsMap().values())
          .filteredOn(log -> log.containsSeats(node))
          .hasSize(6);
      assertThat(catalog.getLogsMap().values())
          .filteredOn(log -> log.getPreferredLeader().equals(node))
          .hasSize(2);
    }
  }

  @Test
  void aNameMustBeFitForADirectoryAndANodeHoldsOnlySoMany() {
    for (String name : List.of("", "default", "Acme", "..", "a/b", "-a", "a".repeat(65))) {
      assertThat(create(name, 1, SIX).kind()).as(name).isEqualTo(Refusal.Kind.INVALID);
    }
    for (int i = 0; i < 200; i++) {
      assertThat(create("log" + i, 1, List.of("n1"))).isNull();
    }
    assertThat(create("more", 1, List.of("n1")).limit()).isEqualTo(200);
  }

  @Test
  void aMoveCanBeRepeatedOrCalledOffButNotOvertaken() {
    create("a", 3, SIX);
    assertThat(move("n1", "n4").message()).contains("still being created");
    settle(log().getVersion());
    Map<String, Long> before = log().getSeatsMap();

    assertThat(move("n1", "n4")).isNull();
    long moving = log().getVersion();
    assertThat(move("n1", "n4")).isNull();
    assertThat(log().getVersion()).isEqualTo(moving);
    assertThat(log().getPreferredLeader()).isNotEqualTo("n1");
    assertThat(move("n2", "n5").message()).contains("still changing");
    assertThat(move("n2", "n1").message()).contains("still changing");

    assertThat(move("n4", "n1")).isNull();
    assertThat(log().getSeatsMap()).isEqualTo(before);
    settle(moving);
    assertThat(log().getLeavingMap()).containsOnlyKeys("n4");
    settle(log().getVersion());
    assertThat(log().getLeavingMap()).isEmpty();
    assertThat(log().getRetiredList()).extracting(Placement.Retired::getNode).containsExactly("n4");
  }

  @Test
  void aNodeThatComesBackGetsANewSeatAndTheLastCopyStays() {
    create("a", 1, SIX);
    settle(log().getVersion());
    long first = log().getSeatsOrThrow("n1");
    assertThat(move("n1", "").message()).contains("only copy");

    move("n1", "n2");
    settle(log().getVersion());
    move("n2", "n1");

    assertThat(log().getSeatsOrThrow("n1")).isGreaterThan(first);
  }

  @Test
  void rolesArePutForOneLogAndGoWithIt() {
    create("a", 1, SIX);
    User.Builder ada = User.newBuilder().setName("ada");
    apply(
        Change.newBuilder()
            .setPutUser(ada.clone().addWrite("w").setDefaultLog("a"))
            .setRolesIn("a"));
    apply(Change.newBuilder().setPutUser(ada.clone().addRead("r")));
    ada.addRead("r").setDefaultLog("a");
    assertThat(catalog.getUsersOrThrow("ada"))
        .isEqualTo(ada.clone().putLogs("a", User.newBuilder().addWrite("w").build()).build());

    apply(change("a").setDelete("id of an earlier log"));
    assertThat(catalog.getLogsMap()).containsKey("a");
    apply(change("a").setDelete(log().getId()));

    assertThat(catalog.getUsersOrThrow("ada")).isEqualTo(ada.build());
    assertThat(apply(Change.newBuilder().setPutUser(ada).setRolesIn("a")).kind())
        .isEqualTo(Refusal.Kind.UNKNOWN_LOG);
  }

  private Placement log() {
    return catalog.getLogsOrThrow("a");
  }

  private Refusal create(String name, int copies, List<String> nodes) {
    return apply(
        change(name)
            .setCreate(
                Change.Log.Create.newBuilder()
                    .setId("id of " + name)
                    .setCopies(copies)
                    .addAllCandidates(nodes)));
  }

  private Refusal move(String from, String to) {
    return apply(change("a").setReseat(Change.Log.Reseat.newBuilder().setFrom(from).setTo(to)));
  }

  private void settle(long version) {
    apply(
        change("a")
            .setSettle(Change.Log.Settle.newBuilder().setVersion(version).setLogId("history")));
  }

  private static Change.Log.Builder change(String name) {
    return Change.Log.newBuilder().setName(name);
  }

  private Refusal apply(Change.Log.Builder change) {
    return apply(Change.newBuilder().setLog(change));
  }

  private Refusal apply(Change.Builder change) {
    var result = CatalogChanges.apply(catalog, change.build(), 0, 0);
    catalog = result.catalog();
    return result.refusal();
  }
}
