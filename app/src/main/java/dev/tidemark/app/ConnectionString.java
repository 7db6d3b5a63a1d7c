package dev.tidemark.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.client.TidemarkClient;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the text that says where a cluster is and how to sign in to it. */
final class ConnectionString {
  private static final Pattern FORM =
      Pattern.compile(
          "(?:tidemark://)?(?:(?<user>[^:@/?]+):(?<password>[^@/?]*)@)?(?<hosts>[^@/?]+)/?(?:\\?(?<options>[^@]*))?");
  private static final Pattern HOST =
      Pattern.compile("(?:[\\w.-]+|\\[[\\p{XDigit}:.]+])(?<port>:\\d{1,5})?");
  private static final Pattern DEADLINE = Pattern.compile("([1-9]\\d{0,8})(ms|s)");

  private ConnectionString() {}

  static TidemarkClient.Builder parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      throw malformed(
          "it must look like tidemark://USER:PASSWORD@HOST:PORT,HOST:PORT?tls=true, with any @, / or ? in a password percent-encoded");
    }
    var client =
        TidemarkClient.builder(
            Stream.of(parts.group("hosts").split(",", -1))
                .map(ConnectionString::address)
                .collect(Collectors.joining(",")));
    if (parts.group("user") != null) {
      client.password(decode(parts.group("user")), decode(parts.group("password")));
    }
    var options = new HashMap<String, String>();
    for (String option : Objects.toString(parts.group("options"), "").split("&", -1)) {
      String[] pair = option.split("=", 2);
      if (!option.isEmpty() && (pair.length < 2 || options.put(pair[0], decode(pair[1])) != null)) {
        throw malformed("each option must be NAME=VALUE, and given once");
      }
    }
    if (parts.group("user") != null && options.containsKey("token")) {
      throw malformed("it has both a password and a token; give one");
    } else if (options.containsValue("") || "".equals(parts.group("password"))) {
      throw malformed("its password or one of its options is empty");
    } else if (Objects.toString(parts.group("options"), "")
        .matches("(?s).*(#|[?;,\\s](tls|tlsCaFile|token|log|deadline)=).*")) {
      throw malformed("options need an & between them, and a # must be written %23");
    }
    secure(client, options.remove("tls"), options.remove("tlsCaFile"));
    Optional.ofNullable(options.remove("token")).ifPresent(client::token);
    Optional.ofNullable(options.remove("log")).ifPresent(name -> chooseLog(client, name));
    Optional.ofNullable(options.remove("deadline"))
        .map(ConnectionString::deadline)
        .ifPresent(client::deadline);
    if (!options.isEmpty()) {
      throw malformed(
          "there is no option "
              + String.join(" or ", options.keySet())
              + "; there are tls, tlsCaFile, token, log and deadline");
    }
    return client;
  }

  private static String address(String host) {
    Matcher parts = HOST.matcher(host.strip());
    if (!parts.matches() || host.strip().matches("\\d+")) {
      throw malformed("its nodes must be HOST or HOST:PORT, with commas between them");
    }
    return parts.group() + (parts.group("port") == null ? ":2113" : "");
  }

  private static void secure(
      TidemarkClient.Builder client, @Nullable String tls, @Nullable String authority) {
    if (tls != null && !tls.equals("true") && !(tls.equals("false") && authority == null)) {
      throw malformed("tls must be true or false, and tlsCaFile needs it true");
    } else if (authority != null) {
      client.tls(Path.of(authority));
    } else if ("true".equals(tls)) {
      client.tls();
    }
  }

  private static void chooseLog(TidemarkClient.Builder client, String name) {
    try {
      client.log(name);
    } catch (IllegalArgumentException quotingWhatMayBeASecret) {
      throw malformed("log must be 1 to 64 lower-case ASCII letters, digits, '_' and '-'");
    }
  }

  private static Duration deadline(String text) {
    Matcher parts = DEADLINE.matcher(text);
    if (!parts.matches()) {
      throw malformed("deadline must be like 500ms or 30s");
    }
    return Duration.of(
        Long.parseLong(parts.group(1)),
        parts.group(2).equals("s") ? ChronoUnit.SECONDS : ChronoUnit.MILLIS);
  }

  private static String decode(String part) {
    String decoded;
    try {
      decoded = URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException quotingTheSecret) {
      throw malformed("a % must begin an escape such as %40");
    }
    if (decoded.contains("\ufffd")) {
      throw malformed("its escapes must be UTF-8, and a % itself is written %25");
    }
    return decoded;
  }

  private static IllegalArgumentException malformed(String why) {
    return new IllegalArgumentException("the connection string is malformed: " + why);
  }
}
