package dev.tidemark.cli.security;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.TextFile;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Roles;
import dev.tidemark.v1.Token;
import dev.tidemark.v1.User;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "user",
    description = "Define users, their roles and their tokens.",
    subcommands = {
      UserCommand.Put.class,
      UserCommand.Listing.class,
      UserCommand.Delete.class,
      UserCommand.CreateToken.class,
      UserCommand.Revoke.class
    })
public final class UserCommand {
  private UserCommand() {}

  abstract static class OnUser extends ClientCommand {
    @Parameters(index = "0", paramLabel = "USER", description = "The user's name.")
    String name = "";
  }

  @Command(name = "put", description = "Create a user, or replace its roles in one log.")
  static final class Put extends OnUser {
    @Option(names = "--admin", description = "It may do anything.")
    boolean admin;

    @Option(names = "--monitor", description = "It may see metrics, status and storage.")
    boolean monitor;

    @Option(
        names = "--read",
        paramLabel = "PREFIX",
        description = "Streams that it may read; '' is all. May be repeated.")
    List<String> read = new ArrayList<>();

    @Option(
        names = "--write",
        paramLabel = "PREFIX",
        description = "Streams that it may write and delete. May be repeated.")
    List<String> write = new ArrayList<>();

    @Option(
        names = "--consume",
        paramLabel = "NAME",
        description = "A subscription or group that it may consume. May be repeated.")
    List<String> consume = new ArrayList<>();

    @Option(
        names = "--password-file",
        paramLabel = "FILE",
        description =
            "Sets its password; - is stdin. Given alone, it leaves the roles as they are.")
    @Nullable String passwordFile;

    @Option(
        names = "--default-log",
        paramLabel = "LOG",
        description =
            "The log that its calls in KurrentDB's protocol go to. Given alone, it leaves the roles as they are.")
    @Nullable String defaultLog;

    @Override
    public void run(TidemarkClient client) {
      String password =
          passwordFile == null ? "" : TextFile.password(spec.commandLine(), passwordFile);
      if (passwordFile != null && password.isEmpty()) {
        throw usage(passwordFile + " holds no password");
      }
      Roles roles =
          Roles.newBuilder()
              .setAdmin(admin)
              .setMonitor(monitor)
              .addAllRead(read)
              .addAllWrite(write)
              .addAllConsume(consume)
              .build();
      if ((passwordFile != null || defaultLog != null)
          && roles.equals(Roles.getDefaultInstance())) {
        roles =
            client.admin().listUsers().stream()
                .filter(each -> each.getName().equals(name))
                .findAny()
                .map(stored -> rolesIn(log(), stored))
                .orElse(roles);
      }
      User.Builder wanted =
          User.newBuilder()
              .setName(name)
              .setAdmin(roles.getAdmin())
              .setMonitor(roles.getMonitor())
              .addAllRead(roles.getReadList())
              .addAllWrite(roles.getWriteList())
              .addAllConsume(roles.getConsumeList());
      if (defaultLog != null) {
        wanted.setDefaultLog(defaultLog);
      }
      client.admin().putUser(wanted.build(), password);
      done(
          name,
          "user \""
              + name
              + "\" stored"
              + (isForDefaultLog() ? "" : ", with its roles in log \"" + log() + '"'));
    }
  }

  private static Roles rolesIn(String log, User user) {
    return log.equals(ClientCommand.DEFAULT_LOG)
        ? Roles.newBuilder()
            .setAdmin(user.getAdmin())
            .setMonitor(user.getMonitor())
            .addAllRead(user.getReadList())
            .addAllWrite(user.getWriteList())
            .addAllConsume(user.getConsumeList())
            .build()
        : user.getLogsOrDefault(log, Roles.getDefaultInstance());
  }

  @Command(name = "list", description = "List them, with their roles in each log and their tokens.")
  static final class Listing extends ClientCommand {
    @Override
    public void run(TidemarkClient client) {
      List<User> users = client.admin().listUsers();
      if (json) {
        users.forEach(user -> terminal().print(describe(user).toString()));
        return;
      }
      // A table takes only as many cells as it has headings.
      var table =
          users.stream().anyMatch(user -> user.getLogsCount() > 0 || user.hasDefaultLog())
              ? new Table(
                  "USER", "ROLE", "READ", "WRITE", "CONSUME", "TOKENS", "LOG", "DEFAULT LOG")
              : new Table("USER", "ROLE", "READ", "WRITE", "CONSUME", "TOKENS");
      for (User user : users) {
        addRow(table, user, DEFAULT_LOG);
        new TreeSet<>(user.getLogsMap().keySet()).forEach(log -> addRow(table, user, log));
      }
      table.print(terminal(), "no users");
    }

    private static void addRow(Table table, User user, String log) {
      Roles roles = rolesIn(log, user);
      boolean first = log.equals(DEFAULT_LOG);
      table.row(
          user.getName(),
          roles.getAdmin() ? "admin" : roles.getMonitor() ? "monitor" : "",
          prefixes(roles.getReadList()),
          prefixes(roles.getWriteList()),
          String.join(",", roles.getConsumeList()),
          first ? String.join(",", tokensOf(user)) : "",
          log,
          first ? user.getDefaultLog() : "");
    }

    private static JsonObject describe(User user) {
      return withRoles(new JsonObject().put("name", user.getName()), rolesIn(DEFAULT_LOG, user))
          .put("tokens", tokensOf(user))
          .put("default_log", user.hasDefaultLog() ? user.getDefaultLog() : DEFAULT_LOG)
          .put(
              "logs",
              user.getLogsMap().keySet().stream()
                  .sorted()
                  .map(log -> withRoles(new JsonObject().put("log", log), rolesIn(log, user)))
                  .toList());
    }

    private static JsonObject withRoles(JsonObject into, Roles roles) {
      return into.put("admin", roles.getAdmin())
          .put("monitor", roles.getMonitor())
          .put("read", roles.getReadList())
          .put("write", roles.getWriteList())
          .put("consume", roles.getConsumeList());
    }

    private static List<String> tokensOf(User user) {
      return user.getTokensList().stream().map(Token::getName).toList();
    }

    private static String prefixes(List<String> prefixes) {
      return prefixes.stream().map(prefix -> prefix + "*").collect(Collectors.joining(","));
    }
  }

  @Command(name = "delete", description = "Delete it, and end its calls.")
  static final class Delete extends OnUser {
    @Override
    public void run(TidemarkClient client) {
      client.admin().deleteUser(name);
      done(name, "user \"" + name + "\" deleted");
    }
  }

  @Command(
      name = "token",
      description = "Print a new token, in place of any with that name. It cannot be shown again.")
  static final class CreateToken extends OnUser {
    @Parameters(index = "1", paramLabel = "NAME", description = "What the token is for.")
    String token = "";

    @Option(
        names = "--expires",
        converter = Formats.ExactDuration.class,
        paramLabel = "DURATION",
        description = "How long it lasts, such as 90d. Default: until it is revoked.")
    @Nullable Duration life;

    @Override
    public void run(TidemarkClient client) {
      var wanted = Token.newBuilder().setName(token);
      if (life != null) {
        wanted.getExpiresBuilder().setSeconds(Instant.now().plus(life).getEpochSecond());
      }
      String secret = client.admin().createToken(name, wanted.build());
      print(
          new JsonObject().put("outcome", "done").put("name", token).put("token", secret), secret);
    }
  }

  @Command(name = "revoke", description = "End a token, and the calls that were made with it.")
  static final class Revoke extends OnUser {
    @Parameters(index = "1", paramLabel = "NAME", description = "The token's name.")
    String token = "";

    @Override
    public void run(TidemarkClient client) {
      client.admin().revokeToken(name, token);
      done(token, "token \"" + token + "\" revoked");
    }
  }
}
