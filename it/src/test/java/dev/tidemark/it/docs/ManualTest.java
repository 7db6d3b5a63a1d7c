package dev.tidemark.it.docs;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.it.fixture.UserProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the examples of the manual's pages, on ports of their own. */
@Tag("long")
class ManualTest {
  @TempDir Path directory;

  @Test
  void security() throws Exception {
    assertThat(run("security.md")).containsSubsequence("position 1, revision 0", "refused");
  }

  @Test
  void http() throws Exception {
    assertThat(run("http.md"))
        .containsSubsequence(
            "\"satisfied\"",
            "\"data\":{\"total\":30}",
            "\"state\":{\"n\":1}",
            "billing event 1",
            "\"satisfied\"",
            "SATISFIED",
            "{\\\"n\\\":2}",
            "\"data\":{\"total\":5}",
            "\"name\":\"acme\"");
  }

  private String run(String page) throws Exception {
    String example =
        Pattern.compile("(?s)```sh\n(.*?)```")
            .matcher(Files.readString(UserProcess.ROOT.resolve("docs").resolve(page)))
            .results()
            .map(match -> match.group(1))
            .collect(joining());
    String script =
        """
        export PATH="$1/bin:$PATH" TIDEMARK_SERVER=127.0.0.1:2113
        export TIDEMARK_SERVE_LISTEN=127.0.0.1:2113 TIDEMARK_SERVE_HTTP=127.0.0.1:2114
        cd "$2"
        """
            .concat(example)
            .replace("127.0.0.1:21", "127.0.0.1:" + FreePorts.hundred());
    try (var shell =
        new UserProcess(
            directory,
            "sh",
            "-c",
            script,
            "sh",
            UserProcess.ROOT.toString(),
            directory.toString())) {
      assertThat(shell.exitCode()).as(shell.err()).isZero();
      assertThat(shell.out() + shell.err()).doesNotContain("tm~");
      return shell.out();
    }
  }
}
