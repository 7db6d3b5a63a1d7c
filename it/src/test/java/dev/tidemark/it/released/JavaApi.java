package dev.tidemark.it.released;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Compares classes with japicmp. It finds them by name, so they may move between modules. */
final class JavaApi {
  static final List<String> CLASS_PATH =
      List.of(System.getProperty("java.class.path").split(File.pathSeparator));

  private JavaApi() {}

  /**
   * A report on each class of the jar whose namesake on the class path breaks compiled programs or
   * their sources.
   */
  static List<String> broken(Path released, List<String> classPath, Path scratch)
      throws IOException {
    Path current = scratch.resolve("current.jar");
    try (var zip = new ZipFile(released.toFile())) {
      Files.write(current, jar(zip.stream().map(ZipEntry::getName).toList(), classPath));
    }
    var options = new JarArchiveComparatorOptions();
    options.setAccessModifier(AccessModifier.PROTECTED);
    options.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
    options.setOldClassPath(
        Stream.concat(Stream.of(released.toString()), classPath.stream()).toList());
    options.setNewClassPath(classPath);
    // The starter's annotations carry Spring's, which is not on this class path.
    options
        .getIgnoreMissingClasses()
        .setIgnoreMissingClassRegularExpression(
            List.of(Pattern.compile("org\\.springframework\\..*")));
    return new JarArchiveComparator(options)
            .compare(
                new JApiCmpArchive(released.toFile(), "released"),
                new JApiCmpArchive(current.toFile(), "current"))
            .stream()
            .filter(JavaApi::breaksPrograms)
            .map(JavaApi::report)
            .toList();
  }

  /** A jar of those of the class files that are on the class path. */
  static byte[] jar(Collection<String> files, List<String> classPath) throws IOException {
    var urls = new ArrayList<URL>();
    for (String entry : classPath) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    var bytes = new ByteArrayOutputStream();
    try (var loader = new URLClassLoader(urls.toArray(URL[]::new), null);
        var jar = new ZipOutputStream(bytes)) {
      for (String file : files) {
        try (InputStream in = loader.getResourceAsStream(file)) {
          if (in != null) {
            jar.putNextEntry(new ZipEntry(file));
            in.transferTo(jar);
          }
        }
      }
    }
    return bytes.toByteArray();
  }

  /** japicmp also counts the removal of a constructor that no program could call. */
  private static boolean breaksPrograms(JApiClass type) {
    type.getConstructors()
        .removeIf(
            constructor ->
                constructor
                    .getAccessModifier()
                    .getOldModifier()
                    .filter(access -> access.getLevel() < AccessModifier.PROTECTED.getLevel())
                    .isPresent());
    return !type.isBinaryCompatible() || !type.isSourceCompatible();
  }

  private static String report(JApiClass type) {
    Options options = Options.newDefault();
    options.setOutputOnlyModifications(true);
    return new StdoutOutputGenerator(options, new ArrayList<>(List.of(type))).generate();
  }
}
