package dev.tidemark.client;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A client of two scripted nodes. It tries {@code first} first. */
@Timeout(60)
abstract class TwoNodes {
  final ScriptedNode first = new ScriptedNode("a");
  final ScriptedNode second = new ScriptedNode("b");
  final TidemarkClient client = TidemarkClient.connect(first.address() + "," + second.address());

  static Append order() {
    return Append.to("order-1", Expect.none(), NewEvent.json("Placed", "{}"));
  }

  @AfterEach
  void stop() {
    first.close();
    second.close();
    client.close();
  }
}
