package dev.tidemark.cli.sql;

import dev.tidemark.cli.sql.Mapping.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Splits a mapping file into sections and statements. Of SQL it knows only quotes and comments. */
final class MappingParser {
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?<header> ^\\h*+ \\[ (?<type>[^\\n]*?) \\] \\h*+ (?:--[^\\n]*+)? $ )
          | (?<blank> \\n | \\h++ | --[^\\n]*+ | /\\*.*?\\*/ )
          | [eE]'(?:[^'\\\\]++|\\\\.|'')*+' | '[^']*+' | "[^"]*+" | `[^`]*+`
          | (?<tag> \\$(?:[\\p{L}_]\\w*+)?\\$ ) .*? \\k<tag>
          | (?<unclosed> [eE]?' | ["`] | /\\* | \\$(?:[\\p{L}_]\\w*+)?\\$ )
          | ::
          | (?<parameter> :[\\p{L}_]\\w*+ (?:\\.(?:\\w++|"[^"\\n]*+"))*+ \\?? )
          | (?<word> \\w[\\w$]*+ )
          | .
          """,
          Pattern.COMMENTS
              | Pattern.MULTILINE
              | Pattern.UNIX_LINES
              | Pattern.DOTALL
              | Pattern.UNICODE_CHARACTER_CLASS);

  private static final Set<String> TRANSACTION_WORDS =
      Set.of("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "PREPARE");
  private static final Set<String> WRITING_WORDS = Set.of("INSERT", "UPDATE", "DELETE");
  private static final Set<String> ROUTINE_WORDS = Set.of("TRIGGER", "FUNCTION", "PROCEDURE");

  private static final Set<String> SETTING_WORDS = Set.of("SET", "PRAGMA");
  private static final Pattern QUOTED_PARAMETER =
      Pattern.compile(
          "(['\"]):(?:(?:meta)?data(?:\\..+)?|stream|id|type|position|revision|(?:commit|event)_time)\\1");

  private final String file;
  private final String text;
  private final List<Statement> setup = new ArrayList<>();
  private final Map<String, List<Statement>> byType = new LinkedHashMap<>();
  private final Set<Heading> headings = new LinkedHashSet<>();
  private final List<String> warnings = new ArrayList<>();
  private int line = 1;
  private @Nullable Heading heading;
  private int headingLine;
  private boolean sectionIsEmpty;

  // The statement being read.
  private final StringBuilder sql = new StringBuilder();
  private final List<StatementParameter> parameters = new ArrayList<>();
  private final List<String> words = new ArrayList<>();
  private int firstLine;
  private boolean routine;
  private boolean inBody;
  private boolean afterSemicolon;

  MappingParser(String file, String text) {
    this.file = file;
    this.text = text;
  }

  Mapping parse() {
    Matcher token = TOKEN.matcher(text);
    while (token.find()) {
      take(token);
      line += (int) token.group().chars().filter(c -> c == '\n').count();
    }
    endSection();
    if (byType.isEmpty()) {
      throw new IllegalArgumentException(
          file + " maps no event type: put a line such as [OrderPlaced] before its statements");
    }
    return new Mapping(file, setup, byType, List.copyOf(headings), warnings);
  }

  private void take(Matcher token) {
    if (token.group("header") != null) {
      endSection();
      beginSection(token.group("type"));
    } else if (token.group("blank") != null) {
      if (!sql.isEmpty()) {
        sql.append(token.group().equals("\n") ? '\n' : ' ');
      }
    } else if (token.group("unclosed") != null) {
      throw error(line, "the " + token.group() + " here is never closed");
    } else if (token.group().equals(";") && !inBody) {
      endStatement();
    } else if (token.group("parameter") != null) {
      if (token.end() < text.length() && "[.$".indexOf(text.charAt(token.end())) >= 0) {
        throw error(
            line,
            "the path after %s cannot be read. Write an index as in :data.items.0, and an unusual name as in :metadata.\"$correlationId\""
                .formatted(token.group()));
      }
      parameters.add(parameter(token.group()));
      append("?");
    } else {
      if (token.group("word") != null) {
        word(token.group().toUpperCase(Locale.ROOT));
      } else if (QUOTED_PARAMETER.matcher(token.group()).matches()
          && !sql.toString().strip().endsWith("||")) {
        warn(token.group() + " is in quotes, so it is no parameter");
      }
      append(token.group());
    }
  }

  private void append(String part) {
    if (sql.isEmpty()) {
      firstLine = line;
      if (part.equals("[")) {
        throw error(line, "an event type stands in brackets on a line of its own");
      }
    }
    sql.append(part);
    afterSemicolon = part.equals(";");
  }

  /** A trigger's or a function's body has semicolons of its own, up to "; END". */
  private void word(String word) {
    if (words.isEmpty() && TRANSACTION_WORDS.contains(word)) {
      throw error(line, word + " is not allowed: the sink begins and ends each transaction");
    }
    if (heading == null && words.isEmpty() && SETTING_WORDS.contains(word)) {
      warn(
          "events are applied on another connection than this "
              + word
              + ". Put settings for them in the URL");
    }
    words.add(word);
    routine |= words.get(0).equals("CREATE") && words.size() <= 4 && ROUTINE_WORDS.contains(word);
    if (routine && word.equals("BEGIN")) {
      inBody = true;
    } else if (inBody && word.equals("END") && afterSemicolon) {
      inBody = false;
    }
  }

  private StatementParameter parameter(String written) {
    if (heading == null) {
      throw error(line, written + " needs an event: put a line such as [OrderPlaced] above");
    }
    try {
      return StatementParameter.parse(written);
    } catch (IllegalArgumentException unknown) {
      throw error(line, String.valueOf(unknown.getMessage()));
    }
  }

  private void endStatement() {
    if (!sql.isEmpty()) {
      boolean batchable =
          !words.isEmpty() && WRITING_WORDS.contains(words.get(0)) && !words.contains("RETURNING");
      var statement =
          new Statement(firstLine, sql.toString().strip(), List.copyOf(parameters), batchable);
      if (heading == null) {
        setup.add(statement);
      } else {
        for (String type : heading.types()) {
          byType.computeIfAbsent(type, unused -> new ArrayList<>()).add(statement);
        }
      }
      sectionIsEmpty = false;
    }
    sql.setLength(0);
    parameters.clear();
    words.clear();
    routine = false;
  }

  private void beginSection(String written) {
    Heading next;
    try {
      next = Heading.parse(written);
    } catch (IllegalArgumentException doubtful) {
      throw error(line, String.valueOf(doubtful.getMessage()));
    }
    if (!headings.add(next)) {
      throw error(
          line, "[" + next.whole() + "] comes twice: put all its statements under the first");
    }
    heading = next;
    headingLine = line;
    sectionIsEmpty = true;
  }

  private void endSection() {
    if (!sql.isEmpty()) {
      throw error(firstLine, "this statement does not end with " + (inBody ? "END;" : "a ;"));
    } else if (heading != null && sectionIsEmpty) {
      throw error(
          headingLine,
          "["
              + heading.whole()
              + "] has no statement. Types share statements as in [Paid, Placed]");
    }
  }

  private void warn(String doubt) {
    warnings.add(file + ":" + line + ": " + doubt);
  }

  private IllegalArgumentException error(int at, String problem) {
    return new IllegalArgumentException(file + ":" + at + ": " + problem);
  }
}
