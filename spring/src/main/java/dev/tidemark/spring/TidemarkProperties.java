package dev.tidemark.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties under {@code tidemark}. An unknown one is an error, so that a typo cannot leave an
 * application on the default cluster.
 *
 * @param connection where the cluster is, and how to sign in to it
 * @param log the log to act on, in place of the connection string's
 * @param declare whether this instance puts its declarations at start-up, which needs the admin
 *     role
 */
@ConfigurationProperties(prefix = "tidemark", ignoreUnknownFields = false)
record TidemarkProperties(
    @DefaultValue("tidemark://127.0.0.1:2113") String connection,
    @Nullable String log,
    @DefaultValue("true") boolean declare) {
  /** The connection string may hold a password. */
  @Override
  public String toString() {
    return "TidemarkProperties";
  }
}
