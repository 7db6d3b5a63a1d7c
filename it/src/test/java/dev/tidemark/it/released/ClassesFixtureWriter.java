package dev.tidemark.it.released;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.decider.Decider;
import dev.tidemark.app.declare.Deployment;
import dev.tidemark.app.event.Recorded;
import dev.tidemark.app.query.Rows;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.server.EmbeddedNode;
import dev.tidemark.spring.On;
import dev.tidemark.spring.TidemarkHandler;
import dev.tidemark.spring.TidemarkReadModel;
import dev.tidemark.spring.TidemarkTenants;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Writes what {@link ReleasedClassesTest} compares with. docs/contributing.md has the command. */
@EnabledIfSystemProperty(named = "fixture", matches = ".+")
class ClassesFixtureWriter {
  private static final List<Class<?>> ONE_OF_EACH_PACKAGE =
      List.of(
          TidemarkClient.class,
          Tidemark.class,
          Decider.class,
          Deployment.class,
          Recorded.class,
          Rows.class);

  /** What an application names. The starter's other public classes are for Spring to call. */
  private static final List<Class<?>> SPRING =
      List.of(On.class, TidemarkHandler.class, TidemarkReadModel.class, TidemarkTenants.class);

  private final Set<String> files = new TreeSet<>();

  @Test
  void write() throws Exception {
    for (Class<?> member : ONE_OF_EACH_PACKAGE) {
      Path module = Path.of(member.getProtectionDomain().getCodeSource().getLocation().toURI());
      if (Files.isDirectory(module)) {
        addPackage(module, member.getPackageName());
      } else {
        try (FileSystem jar = FileSystems.newFileSystem(module)) {
          addPackage(jar.getPath("/"), member.getPackageName());
        }
      }
    }
    SPRING.forEach(this::add);
    add(EmbeddedNode.class);

    Files.write(
        ReleasedClassesTest.RELEASED.resolve(System.getProperty("fixture") + ".jar"),
        JavaApi.jar(files, JavaApi.CLASS_PATH),
        StandardOpenOption.CREATE_NEW);
  }

  /** Its subpackages are left out. */
  private void addPackage(Path root, String packageName) throws Exception {
    try (Stream<Path> listed = Files.list(root.resolve(packageName.replace('.', '/')))) {
      for (Path file : listed.filter(path -> path.toString().endsWith(".class")).toList()) {
        String name = packageName + "." + file.getFileName().toString().replace(".class", "");
        Class<?> type = Class.forName(name, false, getClass().getClassLoader());
        if (type.getEnclosingClass() == null && Modifier.isPublic(type.getModifiers())) {
          add(type);
        }
      }
    }
  }

  /** Adds a class, and those nested in it that a program can name. */
  private void add(Class<?> type) {
    files.add(type.getName().replace('.', '/') + ".class");
    for (Class<?> nested : type.getDeclaredClasses()) {
      if ((nested.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0) {
        add(nested);
      }
    }
  }
}
