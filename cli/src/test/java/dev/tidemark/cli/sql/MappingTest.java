package dev.tidemark.cli.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.tidemark.cli.sql.Mapping.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MappingTest {
  private static final String FILE =
      """
      CREATE TABLE t (a text); -- It's the only one; really.
      [Order Placed] -- A type may hold a space.
      INSERT INTO t
        VALUES (:data.a); /* [Not]
      [AType]
      */ DELETE FROM t WHERE a = :stream;
      """;

  @Test
  void blankLinesAndCommentsChangeNoStatement() {
    for (String text : List.of(FILE, FILE.strip(), "\n \n" + FILE.replace("\n", " \t\n\n  "))) {
      Mapping mapping = Mapping.parse("f", text);

      assertThat(mapping.typesBeyond(List.of())).containsExactly("Order Placed");
      assertThat(mapping.setup)
          .extracting(Statement::sql)
          .containsExactly("CREATE TABLE t (a text)");
      assertThat(mapping.byType.get("Order Placed"))
          .extracting(statement -> statement.sql().replaceAll("\\s+", " "))
          .containsExactly("INSERT INTO t VALUES (?)", "DELETE FROM t WHERE a = ?");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT 'it''s :id; -- \n[A]\n'",
        "SELECT E'\\' :id;'",
        "SELECT \"a:id;\", `b:id;`, a::text, a$b$c",
        "SELECT $$ :id; $$, $x$ $$ :id; $x$",
        "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT CASE WHEN 1 THEN 2 END; SELECT 3; END"
      })
  void sqlIsPassedOnAsWritten(String sql) {
    assertThat(Mapping.parse("f", "[T]\n" + sql + ";").byType.get("T"))
        .singleElement()
        .isEqualTo(new Statement(2, sql, List.of(), false));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          SELECT 1;                        | f maps no event type
          [A]/SELECT 1/[B]/SELECT 2;       | f:2: this statement does not end with a ;
          [A]//DELETE FROM t               | f:3: this statement does not end with a ;
          [A]/[B]/SELECT 1;                | f:1: [A] has no statement
          [A]/SELECT 1;/[A]/SELECT 2;      | f:3: [A] comes twice
          [ ]/SELECT 1;                    | f:1: there is no event type
          [A,]/SELECT 1;                   | f:1: there is no event type
          [A; B]/SELECT 1;                 | f:1: [A; B] would be one type
          [A] [B]/SELECT 1;                | f:1: [A] [B] would be one type
          [A], [B]/SELECT 1;               | f:1: several types share
          [Order*]/SELECT 1;               | f:1: [Order*] would be one type
          ['A']/SELECT 1;                  | f:1: ['A'] would be one type
          [$erasures]/SELECT 1;            | f:1: [$erasures] is neither
          [A]/SELECT :data.items[0];       | f:2: the path after :data.items
          [A]/SELECT :metadata.$by;        | f:2: the path after :metadata
          [A] SELECT 1;                    | f:1: an event type stands in brackets
          SELECT :id;                      | f:1: :id needs an event
          [A]/SELECT/:total;               | f:3: :total is no parameter
          [A]/SELECT :id.x;                | f:2: :id.x: only :data and :metadata have fields
          [A]/SELECT 'a;/SELECT 1;         | f:2: the ' here is never closed
          [A]/SELECT 1; commit;            | f:2: COMMIT is not allowed
          CREATE TRIGGER g BEGIN SELECT 1; | f:1: this statement does not end with END;
          """)
  void aSlipIsNamedWithItsLine(String lines, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Mapping.parse("f", lines.replace('/', '\n')))
        .withMessageStartingWith(message);
  }

  @Test
  void aLongLiteralIsRead() {
    String sql = "SELECT E'" + "\\'a".repeat(300_000) + "'";

    assertThat(Mapping.parse("f", "[T]\n" + sql + ";").byType.get("T").get(0).sql()).isEqualTo(sql);
  }

  @Test
  void aHeadingMayListTypes() {
    Mapping mapping =
        Mapping.parse("f", "[Paid, Placed]\nSELECT 1;\n[Paid]\nSELECT 2;\n[\"a, b*\"]\nSELECT 3;");

    assertThat(mapping.byType.get("Paid"))
        .extracting(Statement::sql)
        .containsExactly("SELECT 1", "SELECT 2");
    assertThat(mapping.byType.get("Placed")).extracting(Statement::sql).containsExactly("SELECT 1");
    assertThat(mapping.typesBeyond(List.of("Paid"))).containsExactly("Placed", "a, b*");
  }

  @Test
  void aTypeWithACommaInItsNameStillMatches() {
    Mapping mapping =
        Mapping.parse("f", "[Shop.Paid, Shop]\nSELECT 1;\n[Shop.Placed, Shop]\nSELECT 2;");

    assertThat(mapping.byType.get("Shop.Paid, Shop"))
        .extracting(Statement::sql)
        .containsExactly("SELECT 1");
    assertThat(mapping.typesBeyond(List.of("Shop.Paid, Shop", "Shop.Placed, Shop"))).isEmpty();
  }

  @Test
  void validSqlThatIsProbablyASlipGetsAWarning() {
    assertThat(
            Mapping.parse("f", "SET TIME ZONE 'CET';\n[A]\nSELECT ':data.a', :stream || ':id';")
                .warnings)
        .satisfiesExactly(
            one -> assertThat(one).startsWith("f:1: events are applied on another connection"),
            one -> assertThat(one).startsWith("f:3: ':data.a' is in quotes"));
  }
}
