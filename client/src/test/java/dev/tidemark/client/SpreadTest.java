package dev.tidemark.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Choosing a log takes no call, so there is no node. */
class SpreadTest {
  private static final NewEvent EVENT = NewEvent.json("Noted", "{}");

  private final TidemarkClient client = TidemarkClient.connect("127.0.0.1:1");
  private final Spread spread = client.spread(List.of("shop-0", "shop-1", "shop-2"));

  @AfterEach
  void close() {
    client.close();
  }

  /** Stored streams are found by these values, so they can never change. */
  @ParameterizedTest
  @CsvSource({
    "order-1,shop-0",
    "order-2,shop-2",
    "order-3,shop-0",
    "order-4,shop-0",
    "order-5,shop-2",
    "zoë-日本,shop-2"
  })
  void aStreamAndItsSideStreamsHaveOneLogForEver(String stream, String log) {
    Spread reordered = client.spread(List.of("shop-2", "shop-0", "shop-1"));
    for (String prefix :
        List.of("", "$$", "$schedules-", "$snapshots-", "$erasures-", "$$$snapshots-")) {
      assertThat(spread.clientOf(prefix + stream).logName()).isEqualTo(log);
      assertThat(reordered.clientOf(prefix + stream).logName()).isEqualTo(log);
    }
  }

  @Test
  void theLogsGetEvenShares() {
    assertThat(
            IntStream.range(0, 3_000)
                .mapToObj(i -> spread.clientOf("order-" + i).logName())
                .collect(Collectors.groupingBy(log -> log, Collectors.counting()))
                .values())
        .hasSize(3)
        .allMatch(count -> count > 900 && count < 1_100);
  }

  @Test
  void whatCannotHoldAcrossLogsIsRefused() {
    Append first = Append.to("order-1", Expect.any(), EVENT);
    assertThatThrownBy(() -> spread.append(first.and("order-2", Expect.any(), EVENT)))
        .hasMessageContaining("\"order-1\" is in log \"shop-0\" and \"order-2\" in \"shop-2\"");
    assertThatThrownBy(() -> spread.append(first.cancelling("lapse", "order-2")))
        .hasMessageContaining("atomic only within one log");
    assertThatThrownBy(() -> spread.append(first.failIf(Match.tags("a"))))
        .hasMessageContaining("a condition would see only one log");
    assertThatThrownBy(() -> spread.read(Read.all())).hasMessageContaining("no common order");
    assertThatThrownBy(() -> spread.clientOf("$ce-order")).hasMessageContaining("has its own");
    assertThatThrownBy(() -> client.spread(List.of("a", "a"))).hasMessageContaining("named once");
    assertThatThrownBy(() -> client.spread(List.of())).hasMessageContaining("one or more");
  }
}
