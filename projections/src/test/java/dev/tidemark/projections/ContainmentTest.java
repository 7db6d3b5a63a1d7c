package dev.tidemark.projections;

import static dev.tidemark.projections.TestNode.COUNT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.tidemark.log.event.NewEvent;
import dev.tidemark.projections.js.BadScriptException;
import dev.tidemark.projections.js.watchdog.ScriptBudget;
import dev.tidemark.runtime.memory.MemoryPool;
import dev.tidemark.runtime.memory.MemoryUse;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A script's mistake costs its own projection at most, and never the node. */
class ContainmentTest extends NodeFixture {
  @Test
  void globalsThatWouldOutgrowTheHeapAreDropped() {
    int events = (int) (Runtime.getRuntime().maxMemory() >> 20) * 3 / 2;
    node.append(
        "a",
        Stream.generate(() -> TestNode.event("A", "{}")).limit(events).toArray(NewEvent[]::new));
    node.put(
        "p",
        """
        const seen = [];
        fromAll().when({ $init: () => 0, $any(n) { seen.push(new Uint8Array(1 << 20)); return n + 1; } })
          .transformBy(n => ({ n }))""");

    assertThat(node.rows("p")).containsExactly(entry("", "{\"n\":" + events + "}"));
  }

  @Test
  void withNoMemoryToKeepAnythingBetweenBatchesNoEventIsMissedOrRepeated() {
    MemoryPool caches = node.memory.pool(MemoryUse.PROJECTION_CACHES);
    long others = caches.freeBytes();
    caches.take(others);
    node.append(
        "a", Stream.generate(() -> TestNode.event("A", "{}")).limit(40).toArray(NewEvent[]::new));

    // Each state is so large that a batch ends within its page.
    node.put(
        "p",
        """
        const table = new Uint8Array(2 << 20);
        fromAll().when({ $init: () => ({ sum: 0 }), $any(s, e) { s.sum += e.position; s.pad = 'x'.repeat(5e5); } })
          .transformBy(s => s.sum)""");

    assertThat(node.rows("p")).containsExactly(entry("", "820"));
    TestNode.await().until(() -> caches.usedBytes() == others);
  }

  @Test
  void aTopLevelMayAllocateLittle() {
    node.check("p", "const table = new Uint8Array(8 << 20);" + COUNT);
    String large = "const tables = [1, 2, 3, 4, 5].map(() => new Float64Array(1 << 20));" + COUNT;

    assertThatThrownBy(() -> node.check("p", large))
        .isInstanceOf(BadScriptException.class)
        .hasMessageContaining("the top level allocated 40 MiB, and the limit is 16 MiB");
    node.putParking("p", large);
    node.append("a", "A", "{}");
    assertThat(node.awaitFault("p").getError()).contains("the top level allocated");
  }

  @Test
  void aTopLevelThatCannotBeCancelledIsRefusedAndHoldsUpNoOtherCheck() {
    node.check("p", COUNT);
    node.budget = new ScriptBudget(Duration.ofMillis(300), Long.MAX_VALUE, 1 << 20);
    node.restart();

    assertThatThrownBy(() -> node.check("p", "7n ** 12000000n;" + COUNT))
        .isInstanceOf(BadScriptException.class)
        .hasMessageContaining("CPU time");
    node.check("p", COUNT);

    assertThat(Thread.getAllStackTraces().values().stream().flatMap(Stream::of))
        .as("the computation, which is still running")
        .anyMatch(frame -> frame.getClassName().equals("java.math.BigInteger"));
  }

  @Test
  void theKeyIsWhatPartitionByReturned() {
    node.put(
        "p",
        """
        fromAll().partitionBy(e => {
          Object.defineProperty(e, 'partition', { get: () => ({ isWellFormed: () => true }), set() {} });
          return 'k';
        }).when({ $any: () => 1 })""");
    node.append("a", "A", "{}");

    assertThat(node.rows("p")).containsExactly(entry("k", "1"));
  }

  @Test
  void replacedBuiltInsFailOnlyTheirProjection() {
    String badNames =
        "Array.prototype.flat = () => ({ map: () => [1] }); fromStreams('a').when({ A() {} })";
    assertThatThrownBy(() -> node.check("p", badNames)).isInstanceOf(BadScriptException.class);
    node.putParking("names", badNames);
    node.putParking(
        "row",
        """
        let transforms;
        Array.prototype.push = function (item) { this[0] = item; transforms = this; };
        fromAll().when({ A() { transforms.length = 0; } }).transformBy(s => s)""");
    node.append("a", "A", "{}");

    assertThat(node.awaitFault("names").getError()).contains("did not load");
    assertThat(node.awaitFault("row").getError()).contains("engine failed");
  }
}
