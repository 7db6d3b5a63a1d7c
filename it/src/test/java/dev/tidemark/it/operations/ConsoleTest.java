package dev.tidemark.it.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Runs the tests in it/node/console, which need {@code npm ci} in it/node, and Chromium. */
@Tag("long")
class ConsoleTest {
  private static final Path TESTS = Path.of("node", "console");
  private static final Path CHROMIUM = Path.of("/usr/bin/chromium");

  @RegisterExtension final Rigs rigs = new Rigs();
  @TempDir Path directory;

  @BeforeEach
  void needsABrowser() {
    Assumptions.assumeTrue(
        Boolean.getBoolean("node.required")
            || (Files.isDirectory(TESTS.resolveSibling("node_modules/axe-core"))
                && Files.isExecutable(CHROMIUM)),
        "install chromium, and run npm ci in it/node");
  }

  @Test
  void worksInABrowser() throws Exception {
    String url = "http://" + rigs.start(Rig.of(1)).leader().httpAddress();

    run(Map.of("OPEN_URL", url), "saving", "truth", "finding", "layout", "logs");
  }

  @Test
  void signsInUnderTlsAndKeepsToRolesAndItsOrigin() throws Exception {
    String password = UUID.randomUUID().toString();
    Path passwordFile = Files.writeString(directory.resolve("password"), password);
    Path certs = directory.resolve("certs");
    try (Rig locked =
        Rig.of(1)
            .flags("--admin-password-file", passwordFile.toString(), "--tls", certs.toString())
            .build()) {
      NodeProcess node = locked.nodes().get(0);
      assertThat(locked.run("certs", certs.toString(), node.id()).awaitExit()).isZero();
      node.launch();

      run(
          Map.of(
              "OPEN_URL",
              "http://" + rigs.single().leader().httpAddress(),
              "LOCKED_URL",
              "https://" + node.httpAddress(),
              "PASSWORD",
              password,
              "NODE_EXTRA_CA_CERTS",
              certs.resolve("ca.pem").toString()),
          "access");
    }
  }

  @Test
  void showsNodesThatHangOrDieAndALostQuorum() throws Exception {
    String nodes =
        rigs.start(Rig.of(3)).nodes().stream()
            .map(
                node ->
                    "{\"id\":\"%s\",\"url\":\"http://%s\",\"pid\":%d}"
                        .formatted(node.id(), node.httpAddress(), node.process().pid()))
            .collect(Collectors.joining(",", "[", "]"));

    run(Map.of("CLUSTER", nodes), "moving", "trouble");
  }

  private void run(Map<String, String> environment, String... files) throws Exception {
    Path output = directory.resolve("output");
    for (String file : files) {
      var builder =
          new ProcessBuilder("node", "--test-reporter=tap", file + ".test.js")
              .directory(TESTS.toFile())
              .redirectErrorStream(true)
              .redirectOutput(output.toFile());
      builder.environment().put("CHROMIUM", CHROMIUM.toString());
      builder.environment().putAll(environment);
      Process node = builder.start();
      try {
        await().atMost(Duration.ofMinutes(5)).until(() -> !node.isAlive());
        assertThat(Files.readString(output)).contains("# fail 0", "# cancelled 0");
        assertThat(node.exitValue()).isZero();
      } finally {
        node.descendants().forEach(ProcessHandle::destroyForcibly);
        node.destroyForcibly().waitFor();
      }
    }
  }
}
