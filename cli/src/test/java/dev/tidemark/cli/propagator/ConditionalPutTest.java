package dev.tidemark.cli.propagator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.cli.OneNode;
import dev.tidemark.client.Admin;
import dev.tidemark.client.RejectedException;
import dev.tidemark.v1.Dialect;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.Projection;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class ConditionalPutTest {
  private static final String SOURCE = "fromStream('none').when({$any: () => %d})";

  private static OneNode node;

  @BeforeAll
  static void start(@TempDir Path dir) {
    node = new OneNode(dir);
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  private static void assertChanged(Runnable put, String how) {
    assertThatThrownBy(put::run)
        .hasMessageContaining(how)
        .isInstanceOfSatisfying(
            RejectedException.class, e -> assertThat(e.reason()).isEqualTo(Reason.CHANGED));
  }

  @Test
  void aPolicyIsPutOnlyOverWhatWasRead() {
    Admin admin = node.client.admin();
    node.ok("policy put p --replicas 1 --streams= --create-only");
    assertThat(node.fails(1, "policy put p --replicas all --create-only"))
        .contains("exists already");
    Policy read = admin.listPolicies().get(0);
    Policy.Builder edit = read.toBuilder().setExpected(read);
    edit.getTimeoutBuilder().setSeconds(9);

    assertThat(admin.putPolicy(edit.build())).isEqualTo(edit.clone().clearExpected().build());
    assertChanged(() -> admin.putPolicy(edit.build()), "has been changed");
    admin.deletePolicy("p");
    assertChanged(() -> admin.putPolicy(edit.build()), "has been deleted");
    assertThat(admin.listPolicies()).isEmpty();
    assertThatThrownBy(() -> admin.putPolicy(edit.setCreateOnly(true).build()))
        .hasMessageContaining("exclude each other");
  }

  @Test
  void aProjectionIsPutOnlyOverWhatWasPutLast() {
    Admin admin = node.client.admin();
    byte[] first = SOURCE.formatted(1).getBytes(UTF_8);
    assertThat(node.feed(first, "projection put q - --create-only").exit()).isZero();
    assertThat(node.feed(first, "projection put q - --create-only").err())
        .contains("exists already");
    admin.pause("q"); // A new version then never takes the old one's place.
    admin.putProjection("q", SOURCE.formatted(2), OnError.PARK);
    Projection read = admin.getProjection("q");
    Projection.Builder edit = read.toBuilder().setSource(SOURCE.formatted(3));

    for (Projection.Builder stale :
        List.of(
            read.toBuilder().setSource(SOURCE.formatted(1)),
            read.toBuilder().setDialect(Dialect.KURRENTDB),
            read.toBuilder().setOnError(OnError.STOP),
            read.toBuilder().setNoPersonalData(true))) {
      assertChanged(() -> admin.putProjection(edit.setExpected(stale).build()), "has been changed");
    }
    assertThat(admin.getProjection("q")).isEqualTo(read);
    admin.putProjection(edit.setExpected(read).build());
    assertThat(admin.getProjection("q").getSource()).isEqualTo(SOURCE.formatted(3));
    admin.deletePropagator("q");
    assertChanged(() -> admin.putProjection(edit.build()), "has been deleted");
  }
}
