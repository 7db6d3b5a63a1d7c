package example;

import com.google.protobuf.Duration;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Policy;
import java.util.UUID;

/** Places an order, and at once reads a total that includes it. */
public final class Shop {
  private static final String SPENDING =
      """
      fromCategory('order').partitionBy(event => event.data.customer).when({
        $init: () => ({ spent: 0 }),
        OrderPlaced(state, event) { state.spent += event.data.total; },
      });
      """;

  private Shop() {}

  public static void main(String[] arguments) {
    String servers = arguments.length > 0 ? arguments[0] : "127.0.0.1:2113";
    try (var client = TidemarkClient.connect(servers)) {
      client.admin().putProjection("spending", SPENDING, OnError.STOP);
      var policy =
          Policy.newBuilder()
              .setName("counted")
              .addAll("spending")
              .setTimeout(Duration.newBuilder().setSeconds(20));
      client.admin().putPolicy(policy.build());

      var placed = NewEvent.json("OrderPlaced", "{\"customer\": \"ada\", \"total\": 30}");
      String order = "order-" + UUID.randomUUID();
      client.append(Append.to(order, Expect.none(), placed).withPolicy("counted"));

      System.out.println("ada: " + client.state("spending", "ada").orElseThrow());
    }
  }
}
