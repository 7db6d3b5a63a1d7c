package dev.tidemark.client.internal.subscription;

import dev.tidemark.client.internal.Digests;
import dev.tidemark.client.internal.LogNames;
import java.util.HexFormat;

/**
 * Names a subscription's rows in a SQL database, which the subscriptions of many logs may share.
 * The names are stored, so this can never change. They fit the tables' 64 characters.
 */
final class RowNames {
  private static final int MAX_LOG = 31;
  private static final int MAX_SUBSCRIPTION = 32;
  private static final int HASH_DIGITS = 16;

  private RowNames() {}

  static String of(String log, String subscription) {
    return log.equals(LogNames.DEFAULT)
        ? subscription
        : shortened(log, MAX_LOG) + suffix(subscription);
  }

  /** Whether it names a subscription of this name, in any log. */
  static boolean isOf(String subscription, String row) {
    return row.equals(subscription) || row.endsWith(suffix(subscription));
  }

  private static String suffix(String subscription) {
    return "/" + shortened(subscription, MAX_SUBSCRIPTION);
  }

  private static String shortened(String name, int most) {
    return name.length() <= most
        ? name
        : name.substring(0, most - HASH_DIGITS - 1)
            + "~"
            + HexFormat.of().formatHex(Digests.sha256(name), 0, HASH_DIGITS / 2);
  }
}
