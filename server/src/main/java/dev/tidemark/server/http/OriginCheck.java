package dev.tidemark.server.http;

import com.sun.net.httpserver.Headers;
import dev.tidemark.server.http.exchange.HttpFailure;
import java.util.Collection;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Stops other sites' pages from calling this node through a browser that can reach it. */
final class OriginCheck {
  private static final Pattern ADDRESS = Pattern.compile("[0-9.]+|\\[[0-9a-f:.]+]");

  private final Set<String> ownNames;
  private final boolean authenticates;

  OriginCheck(Collection<String> ownNames, boolean authenticates) {
    this.ownNames =
        Stream.concat(ownNames.stream(), Stream.of("localhost"))
            .map(name -> name.toLowerCase(Locale.ROOT))
            .collect(Collectors.toSet());
    this.authenticates = authenticates;
  }

  void check(Headers request) {
    String host = Objects.requireNonNullElse(request.getFirst("Host"), "").toLowerCase(Locale.ROOT);
    String origin = request.getFirst("Origin");
    // The GET for an image or a frame has no Origin, but may say in this header where it is from.
    String site = Objects.requireNonNullElse(request.getFirst("Sec-Fetch-Site"), "none");
    if (!Set.of("none", "same-origin").contains(site)
        || (origin != null
            && !Set.of("http://" + host, "https://" + host)
                .contains(origin.toLowerCase(Locale.ROOT)))) {
      throw new HttpFailure(403, "a page of another origin may not use this server");
    }
    // Another site can point its own name at this address (DNS rebinding). With authentication on
    // that is harmless, since the site has no credentials.
    String name = host.replaceFirst(":\\d+$", "");
    if (!authenticates && !ownNames.contains(name) && !ADDRESS.matcher(name).matches()) {
      throw new HttpFailure(
          403,
          "without authentication, use this node's address, localhost, or the name in its --http or --advertise");
    }
  }
}
