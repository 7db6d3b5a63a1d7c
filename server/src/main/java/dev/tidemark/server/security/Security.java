package dev.tidemark.server.security;

import dev.tidemark.node.admin.Secrets;
import dev.tidemark.node.webhook.SecretKey;
import org.jspecify.annotations.Nullable;

/**
 * How a node protects its ports for clients, and the secrets that it stores.
 *
 * @param adminPassword null leaves authentication off
 * @param secretKey null leaves the secrets of webhooks in plain text
 */
public record Security(
    @Nullable Tls tls, @Nullable String adminPassword, @Nullable SecretKey secretKey) {
  public static final Security NONE = new Security(null, null);

  public Security {
    if (adminPassword != null) {
      Secrets.checkPassword(adminPassword);
    }
  }

  public Security(@Nullable Tls tls, @Nullable String adminPassword) {
    this(tls, adminPassword, null);
  }

  @Override
  public String toString() {
    return "Security[tls=" + (tls != null) + ", authentication=" + (adminPassword != null) + "]";
  }
}
