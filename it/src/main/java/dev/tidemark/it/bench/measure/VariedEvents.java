package dev.tidemark.it.bench.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.client.NewEvent;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.UUID;

/**
 * A shop's events as an application would write them: five types, with names, addresses, amounts,
 * times and random ids in their data and metadata. The same seed gives the same data.
 */
public final class VariedEvents {
  private static final List<String> SYLLABLES =
      List.of(
          "an bel cor da el fin gra ho is jo ka lin mar no ol pe qui ros sa tor ul ver wen xi yo zu"
              .split(" "));
  private static final List<String> COUNTRIES =
      List.of("DE", "FR", "GB", "US", "JP", "BR", "IN", "SE");
  private static final List<String> CARRIERS = List.of("post", "courier", "freight", "pickup");

  private final Random random = new Random(1);
  private Instant now = Instant.parse("2026-03-01T08:00:00Z");
  private long events;
  private long bytes;

  /** The mean size of the data and metadata so far. */
  public double meanBytes() {
    return (double) bytes / events;
  }

  public NewEvent next() {
    now = now.plusMillis(random.nextInt(400));
    ObjectNode data =
        JsonNodeFactory.instance
            .objectNode()
            .put("orderId", id())
            .put("at", now.toString())
            .put("cents", 99 + random.nextInt(50_000));
    String type =
        switch (random.nextInt(10)) {
          case 0, 1, 2 -> placed(data);
          case 3, 4, 5 -> paid(data);
          case 6, 7 -> shipped(data);
          case 8 -> registered(data);
          default -> reviewed(data);
        };
    String json = data.toString();
    byte[] metadata =
        JsonNodeFactory.instance
            .objectNode()
            .put("traceId", id())
            .put("user", "u" + random.nextInt(200_000))
            .put("schema", 1 + random.nextInt(3))
            .toString()
            .getBytes(UTF_8);
    events++;
    bytes += json.length() + metadata.length;
    return NewEvent.json(type, json).withMetadata(metadata);
  }

  private String placed(ObjectNode data) {
    ArrayNode lines = data.put("currency", "EUR").putArray("lines");
    for (int i = random.nextInt(4); i >= 0; i--) {
      lines
          .addObject()
          .put("sku", "SKU-" + random.nextInt(100_000))
          .put("title", words(3))
          .put("quantity", 1 + random.nextInt(5))
          .put("unitCents", 99 + 50 * random.nextInt(400));
    }
    address(data.putObject("shipTo"));
    return "OrderPlaced";
  }

  private String paid(ObjectNode data) {
    data.put("paymentId", id())
        .put("method", random.nextInt(4) == 0 ? "transfer" : "card")
        .put("last4", 1000 + random.nextInt(9000))
        .put("riskScore", random.nextInt(1000) / 1000.0);
    return "PaymentCaptured";
  }

  private String shipped(ObjectNode data) {
    data.put("carrier", oneOf(CARRIERS))
        .put("tracking", Long.toString(random.nextLong() >>> 4, 36))
        .put("grams", 50 + random.nextInt(20_000));
    return "ParcelShipped";
  }

  private String registered(ObjectNode data) {
    address(
        data.put("email", words(1) + random.nextInt(100) + "@example.com")
            .put("newsletter", random.nextBoolean())
            .putObject("address"));
    return "CustomerRegistered";
  }

  private String reviewed(ObjectNode data) {
    data.put("stars", 1 + random.nextInt(5)).put("text", words(5 + random.nextInt(50)));
    return "ReviewWritten";
  }

  private void address(ObjectNode address) {
    address
        .put("name", words(2))
        .put("street", words(1) + " " + (1 + random.nextInt(200)))
        .put("postcode", 10_000 + random.nextInt(90_000))
        .put("city", words(1))
        .put("country", oneOf(COUNTRIES));
  }

  private String words(int count) {
    var text = new StringJoiner(" ");
    for (int i = 0; i < count; i++) {
      text.add(
          oneOf(SYLLABLES) + oneOf(SYLLABLES) + (random.nextBoolean() ? oneOf(SYLLABLES) : ""));
    }
    return text.toString();
  }

  private String oneOf(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String id() {
    return new UUID(random.nextLong(), random.nextLong()).toString();
  }
}
