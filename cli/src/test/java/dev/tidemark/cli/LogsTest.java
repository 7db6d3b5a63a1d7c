package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.released.OptionFacts;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.Error.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** The command line against a node with authentication and several logs. */
@Timeout(120)
class LogsTest extends SecureNode {
  @TempDir Path directory;

  private static Stream<CommandLine> below(CommandLine command) {
    return Stream.concat(
        Stream.of(command), command.getSubcommands().values().stream().flatMap(LogsTest::below));
  }

  @Test
  void everyCommandThatTakesAServerTakesALog() throws ReflectiveOperationException {
    List<CommandSpec> commands =
        below(OptionFacts.everyCommand())
            .map(CommandLine::getCommandSpec)
            .filter(command -> command.findOption("--server") != null)
            .toList();
    assertThat(commands)
        .extracting(CommandSpec::qualifiedName)
        .contains("tidemark backup", "tidemark sink sql", "tidemark bench", "tidemark import");
    assertThat(commands)
        .allSatisfy(
            command -> {
              assertThat(command.userObject()).isInstanceOf(ClientCommand.class);
              assertThat(command.findOption("--log")).as(command.qualifiedName()).isNotNull();
            });
  }

  @Test
  void aLogIsCreatedChosenAndDeleted() {
    assertThat(node.ok("log create acme")).isEqualTo("log \"acme\" is on n1\n");
    node.ok("append order-1 Placed {} --log acme");
    var inAcme = new HashMap<>(node.environment);
    inAcme.put("TIDEMARK_LOG", "acme");
    assertThat(OneNode.run(inAcme, new byte[0], "read order-1").out()).contains("Placed");
    assertThat(OneNode.run(inAcme, new byte[0], "read order-1 --log default").out())
        .doesNotContain("Placed");
    assertThat(node.ok("status --log acme")).startsWith("acme: leader n1, head 1,");
    assertThat(node.ok("log list")).containsPattern("acme +n1 +- +n1 +1");
    assertThat(node.ok("cluster add n1 --log acme")).contains("node n1 holds log \"acme\"");
    assertThat(node.fails(2, "cluster add n2")).contains("Raft address");
    assertThat(node.fails(2, "cluster add n2 127.0.0.1:1 --log acme")).contains("no address");
    assertThat(node.fails(2, "read order-1 --log ")).contains("cannot name a log");
    assertThat(node.fails(1, "log move acme n1 n9")).contains("n9");

    assertThat(OneNode.run(node.environment, "n\n".getBytes(UTF_8), "log delete acme", true).exit())
        .isEqualTo(1);
    assertThat(node.ok("log list")).contains("acme");
    assertThat(OneNode.run(node.environment, new byte[0], "log delete acme --yes", true).exit())
        .isZero();
    assertThat(node.fails(1, "read order-1 --log acme")).contains("there is no log \"acme\"");
  }

  @Test
  void aMoveWithoutAnAnswerSaysHowToGoOn() {
    OneNode.Result result =
        OneNode.run(
            Map.of(), new byte[0], "log move acme n1 n2 --server 127.0.0.1:1 --deadline 200ms");
    assertThat(result.exit()).isEqualTo(4);
    assertThat(result.err()).contains("repeat the command", "tidemark log move acme n2 n1");
  }

  @Test
  void rolesAreSetAndListedForEachLog() {
    node.ok("log create roles");
    try (TidemarkClient ada = connect().token(token).log("roles").build()) {
      Append note = Append.to("theirs-1", Expect.any(), NewEvent.json("Noted", "{}"));
      assertThatThrownBy(() -> ada.append(note))
          .isInstanceOfSatisfying(
              RejectedException.class,
              refusal -> assertThat(refusal.reason()).isEqualTo(Reason.FORBIDDEN));
      node.ok("user put ada --log roles --write theirs-");
      assertThat(ada.append(note).getPosition()).isEqualTo(1);
    }
    node.ok("user put ada --default-log roles");
    node.ok("user put ada --default-log roles --log roles");

    assertThat(node.ok("user list"))
        .containsPattern("ada +- +mine-\\* +mine-\\* +mine,wide +tests +default +roles")
        .containsPattern("ada +- +- +theirs-\\* +- +- +roles +-");
    assertThat(node.ok("user list --json"))
        .contains(
            "\"default_log\":\"roles\",\"logs\":[{\"log\":\"roles\"", "\"write\":[\"theirs-\"]");
  }

  @Test
  void aHandlersCommandIsToldItsLog() throws IOException {
    node.ok("log create handled");
    node.ok("append order-1 Placed {} --log handled");
    Path seen = directory.resolve("seen");
    Path script =
        Files.writeString(directory.resolve("handler"), "echo $TIDEMARK_LOG > '" + seen + "'\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    node.ok("subscribe --log handled --limit 1 --exec " + script);
    assertThat(seen).hasContent("handled");
  }

  @Test
  void sinksOfManyLogsKeepTheirOwnPositionsInOneDatabase() throws IOException, SQLException {
    String url = "jdbc:sqlite:" + directory.resolve("shop.db");
    Path mapping =
        Files.writeString(
            directory.resolve("m.sql"),
            "CREATE TABLE IF NOT EXISTS seen (stream text);\n[Placed]\nINSERT INTO seen VALUES (:stream);");
    String sink = "sink sql orders " + mapping + " --url " + url + " --until-caught-up --log ";
    for (String log : List.of("east", "west")) {
      node.ok("log create " + log);
      node.ok("append " + log + "-1 Placed {} --log " + log);
      node.ok(sink + log);
    }
    node.ok(sink + "east");

    node.ok("backup " + directory.resolve("backup") + " --log east");
    assertThat(
            node.ok(
                "restore " + directory.resolve("backup") + " --data " + data.resolve("logs/north")))
        .contains("log create NAME --nodes");
    node.ok("log create north --nodes n1");
    assertThat(node.fails(1, sink + "north")).contains("\"east/orders\"", "\"north/orders\"");

    try (Connection database = DriverManager.getConnection(url);
        Statement sql = database.createStatement()) {
      sql.execute("UPDATE tidemark_positions SET name = 'north/orders' WHERE name = 'east/orders'");
      node.ok("append north-1 Placed {} --log north");
      node.ok(sink + "north");
      try (ResultSet seen = sql.executeQuery("SELECT group_concat(stream) FROM seen")) {
        assertThat(seen.getString(1)).isEqualTo("east-1,west-1,north-1");
      }
    }
  }
}
