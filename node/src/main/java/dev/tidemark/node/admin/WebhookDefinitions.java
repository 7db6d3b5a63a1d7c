package dev.tidemark.node.admin;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.node.api.CatalogMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.LevelCheck;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.node.webhook.SecretKey;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Webhook;
import dev.tidemark.v1.PropagatorResponse;
import dev.tidemark.v1.PutWebhookRequest;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Creates and changes webhooks in the catalog. */
public record WebhookDefinitions(
    CatalogAdmin catalog, AllowList targets, @Nullable SecretKey key, LevelCheck levels) {
  private static final int MIN_SECRET_BYTES = 16;
  private static final int MAX_SECRET_BYTES = 256;

  public CompletableFuture<PropagatorResponse> put(PutWebhookRequest request, long deadlineNanos) {
    check(request);
    var put =
        CatalogMessages.put(request.getName(), request.getOnError())
            .setSubscription(CatalogMessages.subscription(request.getFilter()))
            .setAfter(request.getAfter());
    Webhook.Builder webhook =
        put.getSubscriptionBuilder()
            .getWebhookBuilder()
            .setUrl(request.getUrl())
            .setWithoutQuorum(request.getWithoutQuorum());
    var response = PropagatorResponse.newBuilder();
    if (key != null && levels.isAt(FeatureLevel.ERASURES)) {
      webhook.setEncryptedSecret(key.encrypt(request.getName(), request.getSecret()));
    } else {
      webhook.setSecret(request.getSecret());
      response.setWarning(
          "the secret is stored in plain text, on every node and in backups"
              + (key == null
                  ? ". Start the nodes with --secret-key-file to encrypt it"
                  : ", until every node has been upgraded"));
    }
    return catalog
        .change(Change.newBuilder().setPutPropagator(put), deadlineNanos)
        .thenApply(changed -> response.build());
  }

  private void check(PutWebhookRequest request) {
    String refusal = targets.refusal(request.getUrl());
    if (refusal != null) {
      throw Errors.invalid("url", refusal);
    }
    int bytes = request.getSecretBytes().size();
    if (bytes < MIN_SECRET_BYTES || bytes > MAX_SECRET_BYTES) {
      throw Errors.invalid(
          "secret",
          "the secret must have %d to %d bytes, and has %d"
              .formatted(MIN_SECRET_BYTES, MAX_SECRET_BYTES, bytes));
    }
  }
}
