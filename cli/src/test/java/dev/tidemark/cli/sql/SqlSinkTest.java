package dev.tidemark.cli.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import dev.tidemark.v1.Event;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a mapping writes to SQLite. */
class SqlSinkTest {
  private static final Event EVENT =
      Event.newBuilder()
          .setPosition(7)
          .setStream("order-1")
          .setRevision(2)
          .setId("an id")
          .setType("A")
          .setCommitTime(Timestamp.newBuilder().setSeconds(60).setNanos(5_000))
          .setMetadata(ByteString.copyFromUtf8("by hand"))
          .setData(
              ByteString.copyFromUtf8(
                  """
                  {"s": "'); --", "n": 9007199254740993, "f": 0.5, "yes": true, "none": null,
                   "big": 12345678901234567890, "list": [{"größe": 1.10}], "a b.c": 3,
                   "half": "\\ud800", "vast": 1e999, "whole": 9007199254740993.0}"""))
          .build();

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          :position           | 7
          :stream             | 'order-1'
          :revision           | 2
          :id                 | 'an id'
          :type               | 'A'
          :commit_time        | '1970-01-01T00:01:00.000005Z'
          :event_time         | NULL
          :metadata           | 'by hand'
          :data.s             | '''); --'
          :data.n             | 9007199254740993
          :data.f             | 0.5
          :data.whole         | 9007199254740993
          :data.yes           | 1
          :data.none          | NULL
          :data.absent.too?   | NULL
          :data.big           | '12345678901234567890'
          :data.list          | '[{"größe":1.10}]'
          :data.list.0.größe  | 1.1
          :data."a b.c"       | 3
          """)
  void aParameterIsBound(String parameter, String literal) throws SQLException {
    assertThat(run("[A]\nINSERT INTO t VALUES (" + parameter + ");", EVENT)).isEqualTo(literal);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          :data.absent  | the event has no :data.absent
          :data.list.1  | the event has no :data.list.1
          :metadata.by? | metadata is not JSON
          :data.half    | half a surrogate pair
          :data.vast    | too large for SQLite
          """)
  void aValueThatCannotBeHadFailsTheEvent(String parameter, String cause) {
    assertThatExceptionOfType(SQLException.class)
        .isThrownBy(() -> run("[A]\nINSERT INTO t VALUES (" + parameter + ");", EVENT))
        .withMessageStartingWith("f:3: ")
        .withMessageContaining(cause);
  }

  @Test
  void statementsRunInTheOrderOfEventsAndThenOfTheFile() throws SQLException {
    String mapping =
        """
        [A]
        INSERT INTO t VALUES (1);
        [B]
        UPDATE t SET v = v * 10;
        INSERT INTO t VALUES (2);
        [C]
        INSERT INTO t VALUES (3) RETURNING v;
        """;
    Event[] events =
        "AABBXCCA"
            .chars()
            .mapToObj(type -> Event.newBuilder().setType(Character.toString(type)).build())
            .toArray(Event[]::new);

    assertThat(run(mapping, events)).isEqualTo("100,100,20,2,3,3,1");
  }

  @ParameterizedTest
  @CsvSource({"DELETE FROM typo, no such table", "INSERT INTO t VALUES (?), parameters are named"})
  void aFaultyStatementIsFoundBeforeAnyEvent(String statement, String cause) {
    assertThatExceptionOfType(SQLException.class)
        .isThrownBy(() -> run("[A]\n" + statement + ";"))
        .withMessageStartingWith("f:3: ")
        .withMessageContaining(cause);
  }

  @Test
  void aRedactedEventRunsItsOwnSectionInPlaceOfItsTypes() throws SQLException {
    Event redacted =
        EVENT.toBuilder().setRedacted(true).setData(ByteString.copyFromUtf8("{}")).build();
    String mapping =
        "[A]\nINSERT INTO t VALUES (:data.s);\n[$redacted]\nINSERT INTO t VALUES (:type);";

    assertThat(run(mapping, redacted, redacted.toBuilder().setType("Unmapped").build()))
        .isEqualTo("'A'");
  }

  @Test
  void anUnusableSettingIsAFailureToConnect() {
    String url = "jdbc:sqlite:" + directory.resolve("db") + "?busy_timeout=soon";

    assertThatExceptionOfType(SQLException.class)
        .isThrownBy(SinkDatabase.at(url, "")::connect)
        .withMessageContaining("soon");
  }

  @Test
  void anUnknownSettingDoesNotBecomePartOfTheFileName() {
    String url = "jdbc:sqlite:" + directory.resolve("db") + "?foreign_keys=on&busytimeout=5";

    assertThatExceptionOfType(SQLException.class)
        .isThrownBy(SinkDatabase.at(url, "")::connect)
        .withMessageContaining("no setting \"busytimeout\"");
    assertThat(directory).isEmptyDirectory();
  }

  /** Gives the table's values as SQL literals. */
  private String run(String mapping, Event... events) throws SQLException {
    SinkDatabase database = SinkDatabase.at("jdbc:sqlite:" + directory.resolve("db"), "");
    var sink = new SqlSink(Mapping.parse("f", "CREATE TABLE t (v);\n" + mapping), database);
    try (Connection connection = database.connect();
        Statement select = connection.createStatement()) {
      sink.setUp(connection);
      sink.handle(List.of(events), connection);
      try (ResultSet row = select.executeQuery("SELECT group_concat(quote(v)) FROM t")) {
        row.next();
        return row.getString(1);
      }
    }
  }
}
