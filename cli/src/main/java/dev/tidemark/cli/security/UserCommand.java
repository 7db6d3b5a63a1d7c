package dev.tidemark.cli.security;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.TextFile;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Token;
import dev.tidemark.v1.User;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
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

  @Command(name = "put", description = "Create a user, or replace its roles.")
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

    @Override
    public void run(TidemarkClient client) {
      String password =
          passwordFile == null ? "" : TextFile.password(spec.commandLine(), passwordFile);
      if (passwordFile != null && password.isEmpty()) {
        throw usage(passwordFile + " holds no password");
      }
      User wanted =
          User.newBuilder()
              .setName(name)
              .setAdmin(admin)
              .setMonitor(monitor)
              .addAllRead(read)
              .addAllWrite(write)
              .addAllConsume(consume)
              .build();
      if (passwordFile != null && wanted.equals(User.newBuilder().setName(name).build())) {
        wanted =
            client.admin().listUsers().stream()
                .filter(each -> each.getName().equals(name))
                .findAny()
                .orElse(wanted)
                .toBuilder()
                .clearTokens()
                .build();
      }
      client.admin().putUser(wanted, password);
      done(name, "user \"" + name + "\" stored");
    }
  }

  @Command(name = "list", description = "List them, with their roles and tokens.")
  static final class Listing extends ClientCommand {
    @Override
    public void run(TidemarkClient client) {
      var table = new Table("USER", "ROLE", "READ", "WRITE", "CONSUME", "TOKENS");
      for (User each : client.admin().listUsers()) {
        List<String> tokens = each.getTokensList().stream().map(Token::getName).toList();
        table.row(
            each.getName(),
            each.getAdmin() ? "admin" : each.getMonitor() ? "monitor" : "",
            prefixes(each.getReadList()),
            prefixes(each.getWriteList()),
            String.join(",", each.getConsumeList()),
            String.join(",", tokens));
        if (json) {
          terminal()
              .print(
                  new JsonObject()
                      .put("name", each.getName())
                      .put("admin", each.getAdmin())
                      .put("monitor", each.getMonitor())
                      .put("read", each.getReadList())
                      .put("write", each.getWriteList())
                      .put("consume", each.getConsumeList())
                      .put("tokens", tokens)
                      .toString());
        }
      }
      if (!json) {
        table.print(terminal(), "no users");
      }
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
