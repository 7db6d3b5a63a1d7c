package dev.tidemark.server.http;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.server.http.exchange.HttpFailure;
import dev.tidemark.server.http.exchange.Responses;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves the web console's files, which hold no data, from the jar. */
final class Console {
  private static final Pattern FILE = Pattern.compile("/([a-z][a-z-]*\\.(html|js|css|svg))");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

  private Console() {}

  static void handle(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    Matcher file = FILE.matcher(path.equals("/") ? "/index.html" : path);
    try (InputStream in =
        file.matches() ? Console.class.getResourceAsStream("console/" + file.group(1)) : null) {
      if (in == null) {
        throw new HttpFailure(404, "there is no such page");
      }
      Responses.send(
          exchange, 200, TYPES.get(file.group(2)) + "; charset=utf-8", in.readAllBytes());
    }
  }
}
