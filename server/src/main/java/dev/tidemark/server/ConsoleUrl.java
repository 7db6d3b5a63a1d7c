package dev.tidemark.server;

import java.util.regex.Pattern;

/** Works out where others reach a node's HTTP port, without looking names up. */
final class ConsoleUrl {
  private static final Pattern WILDCARD = Pattern.compile("[\\[\\]0:.]*");
  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)localhost|127(\\.\\d+){3}|\\[?[0:]*:1]?");

  private ConsoleUrl() {}

  /**
   * Empty if no host is known, or if clients come from other machines and the port is closed to
   * those.
   */
  static String of(String boundHost, String advertisedHost, int port, boolean tls) {
    String host = WILDCARD.matcher(boundHost).matches() ? advertisedHost : boundHost;
    if (WILDCARD.matcher(host).matches()
        || (LOOPBACK.matcher(host).matches() && isRemote(advertisedHost))) {
      return "";
    }
    boolean needsBrackets = host.contains(":") && !host.startsWith("[");
    return (tls ? "https://" : "http://")
        + (needsBrackets ? "[" + host + "]" : host)
        + ":"
        + port
        + "/";
  }

  private static boolean isRemote(String host) {
    return !WILDCARD.matcher(host).matches() && !LOOPBACK.matcher(host).matches();
  }
}
