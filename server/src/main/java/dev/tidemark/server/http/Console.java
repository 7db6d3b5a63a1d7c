package dev.tidemark.server.http;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.server.http.exchange.HttpFailure;
import dev.tidemark.server.http.exchange.Responses;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Serves the web console's files, which hold no data, from the jar. */
final class Console {
  private static final Pattern FILE =
      Pattern.compile("/((?:[a-z]+/)?[a-z][a-z-]*\\.(html|js|css|svg))");
  private static final String EDITOR = "/META-INF/resources/webjars/codemirror/5.65.19/";
  private static final String PLOTS = "/META-INF/resources/webjars/uplot/1.6.30/";
  private static final Map<String, String> LIBRARIES =
      Map.of(
          "lib/codemirror.js",
          EDITOR + "lib/codemirror.js",
          "lib/codemirror.css",
          EDITOR + "lib/codemirror.css",
          "lib/codemirror-javascript.js",
          EDITOR + "mode/javascript/javascript.js",
          "lib/codemirror-brackets.js",
          EDITOR + "addon/edit/matchbrackets.js",
          "lib/uplot.js",
          PLOTS + "dist/uPlot.esm.js",
          "lib/uplot.css",
          PLOTS + "dist/uPlot.min.css");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

  private Console() {}

  static void handle(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    Matcher file = FILE.matcher(path.equals("/") ? "/index.html" : path);
    try (InputStream in = file.matches() ? open(file.group(1)) : null) {
      if (in == null) {
        throw new HttpFailure(404, "there is no such page");
      }
      Responses.send(
          exchange, 200, TYPES.get(file.group(2)) + "; charset=utf-8", in.readAllBytes());
    }
  }

  private static @Nullable InputStream open(String file) {
    return Console.class.getResourceAsStream(LIBRARIES.getOrDefault(file, "console/" + file));
  }
}
