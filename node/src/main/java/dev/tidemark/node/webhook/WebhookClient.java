package dev.tidemark.node.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.node.json.EventJson;
import dev.tidemark.policy.proto.Webhook;
import dev.tidemark.runtime.Clock;
import dev.tidemark.v1.Event;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Makes one signed request for one event, and says what its answer means. Any thread. */
public final class WebhookClient {
  private static final long TIMEOUT_SECONDS = 10;
  private static final String HMAC = "HmacSHA256";

  enum Outcome {
    DELIVERED,
    /** The receiver is away or busy, which says nothing against the event. */
    UNREACHABLE,
    /** The receiver failed, perhaps because of the event. */
    FAILED,
    /** The receiver will not take the event. */
    REFUSED
  }

  record Result(Outcome outcome, String description) {}

  private final AllowList targets;
  private final @Nullable SecretKey key;
  private final Clock clock;
  private final Supplier<String> logId;

  public WebhookClient(
      AllowList targets, @Nullable SecretKey key, Supplier<String> logId, Clock clock) {
    this.key = key;
    this.clock = clock;
    this.targets = targets;
    this.logId = logId;
  }

  /**
   * Blocks for at most ten seconds. If the event may also be posted from a spool, where it has no
   * position, its idempotency key has 0 for the position.
   */
  Result post(String name, Webhook webhook, long epoch, Event event, boolean postedFromSpool)
      throws InterruptedException {
    // The node that accepted the webhook may have had a different allow-list.
    String refusal = targets.refusal(webhook.getUrl());
    if (refusal != null) {
      return new Result(Outcome.UNREACHABLE, refusal);
    }
    String secret = secretOf(name, webhook);
    if (secret == null) {
      return new Result(
          Outcome.UNREACHABLE,
          "its secret is encrypted under a key that this node lacks: start it with that --secret-key-file, or put the webhook again");
    }
    byte[] body =
        EventJson.of(event)
            .put("possible_duplicate", event.getPossibleDuplicate())
            .put("retried", event.getRetried())
            .put("webhook", name)
            .put("epoch", epoch)
            .put("log_id", logId.get())
            .toString()
            .getBytes(UTF_8);
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(webhook.getUrl()))
            .header("Content-Type", "application/json")
            .header(
                "Idempotency-Key",
                name + ":" + (postedFromSpool ? 0 : event.getPosition()) + ":" + event.getId())
            .header("Tidemark-Signature", signature(secret, body))
            .POST(HttpRequest.BodyPublishers.ofByteArray(body))
            .build();
    // A request's own timeout ends at the headers, and a body may go on for ever.
    var response = Http.CLIENT.sendAsync(request, HttpResponse.BodyHandlers.discarding());
    try {
      return resultOf(response.get(TIMEOUT_SECONDS, TimeUnit.SECONDS).statusCode());
    } catch (ExecutionException e) {
      return new Result(Outcome.UNREACHABLE, "the request failed: " + e.getCause());
    } catch (TimeoutException e) {
      return new Result(Outcome.UNREACHABLE, "no answer within " + TIMEOUT_SECONDS + " s");
    } finally {
      response.cancel(true);
    }
  }

  private @Nullable String secretOf(String name, Webhook webhook) {
    if (webhook.getEncryptedSecret().isEmpty()) {
      return webhook.getSecret();
    }
    return key == null ? null : key.decrypt(name, webhook.getEncryptedSecret());
  }

  private static Result resultOf(int status) {
    Outcome outcome =
        switch (status) {
          case 408, 429, 502, 503, 504 -> Outcome.UNREACHABLE;
          default ->
              status / 100 == 2
                  ? Outcome.DELIVERED
                  : status >= 500 ? Outcome.FAILED : Outcome.REFUSED;
        };
    return new Result(
        outcome,
        "the receiver answered HTTP "
            + status
            + (status / 100 == 3 ? ", and redirects are not followed" : ""));
  }

  private String signature(String secret, byte[] body) {
    long seconds = clock.wallTime().getEpochSecond();
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(new SecretKeySpec(secret.getBytes(UTF_8), HMAC));
      mac.update((seconds + ".").getBytes(UTF_8));
      return "t=" + seconds + ",v1=" + HexFormat.of().formatHex(mac.doFinal(body));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JVM has " + HMAC, e);
    }
  }

  /** Started with the first request, since most nodes make none. */
  private static final class Http {
    static final HttpClient CLIENT =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .build();
  }
}
