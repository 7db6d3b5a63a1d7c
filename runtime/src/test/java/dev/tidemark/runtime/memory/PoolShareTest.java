package dev.tidemark.runtime.memory;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PoolShareTest {
  private static final long MIB = 1 << 20;

  private final MemoryBudget node = new MemoryBudget(512 * MIB);

  @Test
  void aLogThatIsAloneMayFillThePool() {
    assertThat(flood(share(false))).isEqualTo(96 * MIB);
  }

  @Test
  void eachFloodedLogLeavesHalfOfWhatItFound() {
    MemoryPool first = share(true);

    assertThat(flood(first)).isEqualTo(48 * MIB);
    assertThat(flood(share(true))).isEqualTo(24 * MIB);
    assertThat(node.pool(MemoryUse.APPENDS).usedBytes()).isEqualTo(72 * MIB);

    first.release(48 * MIB);
    assertThat(first.freeBytes()).isEqualTo(72 * MIB);
  }

  private MemoryPool share(boolean contested) {
    return node.share(() -> contested).pool(MemoryUse.APPENDS);
  }

  private static long flood(MemoryPool pool) {
    long taken = 0;
    while (pool.tryTake(MIB)) {
      taken += MIB;
    }
    return taken;
  }
}
