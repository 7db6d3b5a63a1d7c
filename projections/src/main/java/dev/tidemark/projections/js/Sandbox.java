package dev.tidemark.projections.js;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Engine;
import org.graalvm.polyglot.HostAccess;
import org.graalvm.polyglot.ResourceLimits;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;

/**
 * Makes GraalJS contexts that can reach nothing outside themselves. GraalJS starts when this class
 * is first used, so a node with no projections never loads it.
 */
final class Sandbox {
  static final String LANGUAGE = "js";

  // The contexts of one engine must share one predicate object.
  private static final Predicate<Source> COUNTED = Predicate.not(Source::isInternal);
  private static final Engine ENGINE = startEngine();
  private static final Source PRELUDE = read("prelude");

  /** In the order of the prelude's parameters. */
  private static final List<Source> PARTS =
      Stream.of("builtins", "checks", "definition", "effects", "events", "window")
          .map(Sandbox::read)
          .toList();

  private Sandbox() {}

  /** The context is cancelled for good once {@code onStatementLimit} has run. */
  static Context newContext(Runnable onStatementLimit) {
    return Context.newBuilder(LANGUAGE)
        .engine(ENGINE)
        .allowHostAccess(HostAccess.NONE)
        .allowExperimentalOptions(true)
        .timeZone(ZoneId.of("UTC"))
        .option("js.ecmascript-version", "2025")
        .option("js.locale", "en-US")
        // Intl reads the real clock, and its output changes with the locale data.
        .option("js.intl-402", "false")
        // RegExp.$1 and its kin would carry a match from one event to the next.
        .option("js.regexp-static-result", "false")
        .option("js.console", "false")
        .option("js.print", "false")
        .option("js.load", "false")
        .option("js.graal-builtin", "false")
        .option("js.polyglot-builtin", "false")
        .option("js.java-package-globals", "false")
        .option("js.string-length-limit", Integer.toString(ScriptLimits.MAX_LENGTH))
        .option("js.max-typed-array-length", Integer.toString(ScriptLimits.MAX_LENGTH))
        .resourceLimits(
            ResourceLimits.newBuilder()
                .statementLimit(ScriptLimits.MAX_STATEMENTS, COUNTED)
                .onLimit(event -> onStatementLimit.run())
                .build())
        .build();
  }

  /** Runs the prelude with these arguments, and returns its entry points. */
  static Value installApi(Context context, Object... arguments) {
    return context
        .eval(PRELUDE)
        .execute(Stream.concat(Stream.of(arguments), PARTS.stream().map(context::eval)).toArray());
  }

  private static Engine startEngine() {
    // Truffle unpacks a native helper into the home directory, and warns if it cannot. The
    // interpreter does without it.
    System.getProperties().putIfAbsent("polyglotimpl.AttachLibraryFailureAction", "ignore");
    return Engine.newBuilder(LANGUAGE)
        .option("engine.WarnInterpreterOnly", "false")
        .in(InputStream.nullInputStream())
        .out(OutputStream.nullOutputStream())
        .err(OutputStream.nullOutputStream())
        .build();
  }

  private static Source read(String part) {
    String name = part + ".js";
    try {
      var url = Objects.requireNonNull(Sandbox.class.getResource(name));
      return Source.newBuilder(LANGUAGE, url).name(name).internal(true).build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
