package dev.tidemark.log.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FilterOptionsTest {
  private static final List<String> NAMES =
      List.of(
          "$",
          "$metadata",
          "Snapshot",
          "Snapshots",
          "MySnapshot",
          "snapshot",
          "PersistentConfig1",
          "a",
          "ab",
          "b",
          "cb",
          ")",
          "]",
          "|",
          "é");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "^(?!(\\$.+$|Snapshot$))",
        "^(?!(\\$.+$|PersistentConfig\\d+$|Result$))",
        "^(?!a|b)",
        "^(?!)",
        "^(?!\\$)(?!a).+b",
        "^(?!a)b",
        "^(?!a)(b|c)",
        "^(?![)|])",
        "^(?![])])",
        "^(?![^\\])])",
        "^(?!\\)|\\|)",
        "^(?!\\Q)\\E)",
        "^(?!(?i)snap)",
        "^(?!.*shot)",
        "b"
      })
  void agreesWithABacktrackingMatcher(String pattern) {
    List<String> expected = NAMES.stream().filter(Pattern.compile(pattern).asPredicate()).toList();
    assertThat(NAMES.stream().filter(name -> FilterOptions.of(pattern, "").matches(name, "T", 0)))
        .isEqualTo(expected);
    assertThat(NAMES.stream().filter(name -> FilterOptions.of("", pattern).matches("s", name, 0)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "^(?!a",
        "^(?!a))(",
        "^(?!a)b|c",
        "^(?!a)*",
        "^(?!(?!a))",
        "^(?!a)b(?!c)",
        "(?!a)",
        "^(?![a)",
        "^(?!(a{999}){999})"
      })
  void refusesWhatItCannotMatchInLinearTime(String pattern) {
    assertThatThrownBy(() -> FilterOptions.of(pattern, ""))
        .isInstanceOf(InvalidInputException.class);
  }
}
