package dev.tidemark.cli.sql;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.v1.Event;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** A mapping file: the statements that set a database up, and those for each event type. */
final class Mapping {
  private static final String REDACTED = "$redacted";

  final String file;
  final List<Statement> setup;
  final Map<String, List<Statement>> byType;
  private final List<Heading> headings;

  /** What may not mean what its author thinks, each with its place. */
  final List<String> warnings;

  /**
   * One statement, with a {@code ?} in place of each parameter.
   *
   * @param batchable it gives no rows, so a driver takes it in a batch
   */
  record Statement(int line, String sql, List<StatementParameter> parameters, boolean batchable) {}

  Mapping(
      String file,
      List<Statement> setup,
      Map<String, List<Statement>> byType,
      List<Heading> headings,
      List<String> warnings) {
    this.file = file;
    this.setup = setup;
    this.byType = byType;
    this.headings = headings;
    this.warnings = warnings;
  }

  /**
   * Reads a file's text, whose lines end in a plain line break.
   *
   * @throws IllegalArgumentException naming the file, the line and what is wrong there
   */
  static Mapping parse(String file, String text) {
    return new MappingParser(file, text).parse();
  }

  /** The event types that have statements, and that a filter for the given types leaves out. */
  Set<String> typesBeyond(List<String> selected) {
    return headings.stream()
        .filter(heading -> !selected.contains(heading.whole()))
        .flatMap(heading -> heading.listed().stream())
        .filter(type -> !selected.contains(type) && !isAboutErasure(type))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  static boolean isAboutErasure(String type) {
    return type.equals(REDACTED) || type.equals(ErasureEvents.NOTICE);
  }

  boolean handlesErasures() {
    return byType.containsKey(ErasureEvents.NOTICE);
  }

  /** A redacted event lacks the data that the statements of its type need. */
  List<Statement> statementsFor(Event event) {
    boolean redacted = event.getRedacted() && byType.containsKey(event.getType());
    return byType.getOrDefault(redacted ? REDACTED : event.getType(), List.of());
  }

  String placeOf(Statement statement) {
    return file + ":" + statement.line();
  }
}
