package dev.tidemark.server;

import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** The access to the JDK that Chronicle Queue needs, as in {@code bin/jvm.options}. */
final class JvmFlags {
  private static final List<String> EXPORTED =
      List.of("jdk.internal.misc", "jdk.internal.ref", "jdk.internal.util", "sun.nio.ch");
  private static final List<String> OPEN =
      List.of("java.io", "java.lang", "java.lang.reflect", "java.util");

  private JvmFlags() {}

  /** Throws {@link IllegalStateException}, naming each flag that is missing. */
  static void require() {
    Module base = Object.class.getModule();
    List<String> missing =
        Stream.concat(
                missing("--add-exports", EXPORTED, base::isExported),
                missing("--add-opens", OPEN, base::isOpen))
            .toList();
    if (!missing.isEmpty()) {
      throw new IllegalStateException(
          "A Tidemark node needs JVM flags that this JVM lacks. Add them to Surefire's argLine or"
              + " Gradle's jvmArgs: "
              + String.join(" ", missing));
    }
  }

  private static Stream<String> missing(
      String flag, List<String> packages, BiPredicate<String, Module> granted) {
    return packages.stream()
        .filter(name -> !granted.test(name, JvmFlags.class.getModule()))
        .map(name -> flag + "=java.base/" + name + "=ALL-UNNAMED");
  }
}
