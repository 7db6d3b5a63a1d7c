package dev.tidemark.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.TextFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ReleasedApiTest {
  static final Path RELEASED = Path.of("src/test/released");

  private static final String SAMPLE =
      """
      file {
        package: "p"
        message_type {
          name: "M"
          oneof_decl { name: "choice" }
          field { name: "a" number: 1 type: TYPE_INT64 }
          nested_type { name: "N" field { name: "b" number: 2 type_name: ".p.E" } }
        }
        enum_type { name: "E" value { name: "V" number: 3 } }
        service { name: "S" method { name: "Get" input_type: ".p.M" output_type: ".p.M.N" } }
      }
      """;

  static Stream<Path> releases() throws IOException {
    try (Stream<Path> files = Files.list(RELEASED)) {
      return files.sorted().toList().stream();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void keepsAllThatWasReleased(Path release) throws Exception {
    var released = FileDescriptorSet.parseFrom(Files.readAllBytes(release));

    assertThat(released.getFileList()).isNotEmpty();
    assertThat(Api.broken(released, Api.current())).as("removed or changed").isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          field { name: "a" number: 1 type: TYPE_INT64 } | '' | field p.M.a
          number: 1 | number: 9 | field p.M.a
          number: 1 | number: 1 label: LABEL_REPEATED | field p.M.a
          number: 1 | number: 1 oneof_index: 0 | field p.M.a
          number: 1 | number: 1 json_name: "z" | field p.M.a
          name: "a" | name: "z" | field p.M.a
          TYPE_INT64 | TYPE_STRING | field p.M.a
          .p.E | .p.M | field p.M.N.b
          value { name: "V" number: 3 } | '' | value p.E.V
          number: 3 | number: 9 | value p.E.V
          name: "Get" | name: "Fetch" | rpc p.S.Get
          name: "Get" | name: "Get" server_streaming: true | rpc p.S.Get
          .p.M.N | .p.M | rpc p.S.Get
          """)
  void noticesABreakingChange(String before, String after, String broken) throws IOException {
    assertThat(Api.broken(parse(SAMPLE), parse(SAMPLE.replace(before, after))))
        .singleElement()
        .asString()
        .startsWith(broken);
  }

  @Test
  void allowsAdditions() throws IOException {
    String grown =
        SAMPLE
            .replace("field {", "field { name: 'c' number: 7 } field {")
            .replace("value {", "value { name: 'W' number: 8 } value {")
            .replace("method {", "method { name: 'Put' } method {");

    assertThat(Api.broken(parse(SAMPLE), parse(grown))).isEmpty();
    assertThat(Api.broken(parse(grown), parse(SAMPLE))).hasSize(4);
  }

  private static FileDescriptorSet parse(String text) throws IOException {
    return TextFormat.parse(text, FileDescriptorSet.class);
  }
}
