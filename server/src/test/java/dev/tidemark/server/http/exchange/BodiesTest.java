package dev.tidemark.server.http.exchange;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.runtime.memory.MemoryBudget;
import dev.tidemark.runtime.memory.MemoryUse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class BodiesTest {
  private static final int MIB = 1 << 20;

  private final RequestBodies bodies =
      new RequestBodies(new MemoryBudget(512 * MIB).pool(MemoryUse.REQUESTS));

  @Test
  void aBodyTakesOnlyItsOwnSizeAndARefusedOneGivesItsRoomBack() throws IOException {
    assertThatThrownBy(() -> receive(5 * MIB + 1)).hasMessageContaining("at most 5 MiB");
    try (var first = receive(5 * MIB);
        var second = receive(5 * MIB)) {
      assertThatThrownBy(() -> receive(2 * MIB + 1)).hasMessageContaining("too many large");
      try (var third = receive(2 * MIB)) {
        assertThat(first.bytes().limit() + second.bytes().limit() + third.bytes().limit())
            .isEqualTo(12 * MIB);
      }
    }
    try (var later = receive(5 * MIB)) {
      assertThat(later.bytes().limit()).isEqualTo(5 * MIB);
    }
  }

  private RequestBodies.Body receive(int size) throws IOException {
    return bodies.receive(new ByteArrayInputStream(new byte[size]));
  }
}
