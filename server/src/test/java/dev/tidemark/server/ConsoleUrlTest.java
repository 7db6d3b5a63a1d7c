package dev.tidemark.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ConsoleUrlTest {
  @Test
  void itNamesAHostThatOthersCanReach() {
    assertThat(ConsoleUrl.of("0.0.0.0", "db.example", 2114, true))
        .isEqualTo("https://db.example:2114/");
    assertThat(ConsoleUrl.of("10.0.0.2", "db.example", 80, false)).isEqualTo("http://10.0.0.2:80/");
    assertThat(ConsoleUrl.of("[::]", "fd00::1", 80, false)).isEqualTo("http://[fd00::1]:80/");
    assertThat(ConsoleUrl.of("[::1]", "localhost", 80, false)).isEqualTo("http://[::1]:80/");
    assertThat(ConsoleUrl.of("0.0.0.0", "0.0.0.0", 80, false)).isEmpty();
    assertThat(ConsoleUrl.of("127.0.0.1", "db.example", 80, false)).isEmpty();
  }
}
