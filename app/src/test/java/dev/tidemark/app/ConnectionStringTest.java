package dev.tidemark.app;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionStringTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "127.0.0.1",
        " tidemark://ada:p%40ss+word@127.0.0.1:1,[::1]/?tls=true&deadline=5s\n",
        "tidemark://localhost?token=tm~a&tls=false"
      })
  void isRead(String text) {
    assertThatNoException().isThrownBy(() -> ConnectionString.parse(text));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "kurrentdb://ada:secret@localhost | must look like",
        "tidemark://ada:secret@more@localhost | percent-encoded",
        "tidemark://ada:secret | HOST:PORT",
        "tidemark://ada:secret%@localhost | must begin an escape",
        "tidemark://localhost,?token=secret | HOST:PORT",
        "tidemark://localhost?tokn=secret | no option tokn",
        "tidemark://localhost?secret | NAME=VALUE",
        "tidemark://ada:secret@localhost?token=secret | both a password and a token",
        "tidemark://localhost?token= | is empty",
        "tidemark://localhost?token=secret?tls=true | an & between",
        "tidemark://localhost?token=secret;tls=true | an & between",
        "tidemark://localhost?token=secret # ours | %23",
        "tidemark://ada:secret%e9@localhost | must be UTF-8",
        "tidemark://localhost:2113,2114 | HOST:PORT",
        "tidemark://localhost?log=Acme+secret | lower-case",
        "tidemark://localhost?token=secret;log=acme | an & between",
        "tidemark://localhost?tls=yes | true or false",
        "tidemark://localhost?deadline=soon | 30s"
      })
  void aMistakeIsNamedWithoutTheSecret(String text, String problem) {
    assertThatThrownBy(() -> Tidemark.connect(text))
        .hasMessageContaining(problem)
        .hasMessageNotContaining("secret")
        .hasNoCause();
  }
}
