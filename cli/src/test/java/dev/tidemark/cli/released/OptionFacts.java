package dev.tidemark.cli.released;

import dev.tidemark.cli.Main;
import dev.tidemark.cli.serve.ServeSettings;
import dev.tidemark.cli.terminal.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** The {@link Facts} about every command's options and parameters, and the settings of a node. */
public final class OptionFacts {
  private OptionFacts() {}

  static void collect(Facts facts, Path scratch) throws IOException, ReflectiveOperationException {
    CommandLine root = everyCommand();
    root.getSubcommands()
        .forEach((name, command) -> addCommand(facts, "command " + name, command.getCommandSpec()));
    addSettings(
        facts, root.getSubcommands().get("serve").getCommandSpec(), scratch.resolve("settings"));
    Pattern.compile("\\$\\{?(TIDEMARK_\\w+|JAVA_HOME)")
        .matcher(Files.readString(Path.of("../bin/tidemark")))
        .results()
        .forEach(variable -> facts.add("the launcher", "reads $" + variable.group(1)));
  }

  public static CommandLine everyCommand() throws ReflectiveOperationException {
    Constructor<Main> main = Main.class.getDeclaredConstructor(Terminal.class);
    Field commands = Main.class.getDeclaredField("COMMANDS");
    main.setAccessible(true);
    commands.setAccessible(true);
    var nowhere = OutputStream.nullOutputStream();
    var root =
        new CommandLine(
            main.newInstance(
                new Terminal(InputStream.nullInputStream(), nowhere, nowhere, Map.of())));
    ((List<?>) commands.get(null)).forEach(root::addSubcommand);
    return root;
  }

  private static void addCommand(Facts facts, String subject, CommandSpec command) {
    // One line for all, since a new required argument breaks callers as a removed one does.
    List<ArgSpec> given =
        new ArrayList<>(
            command.args().stream()
                .filter(argument -> argument.required() && argument.group() == null)
                .toList());
    facts.add(subject, "requires " + given.stream().map(OptionFacts::name).sorted().toList());
    // A parameter that has become optional may still be given, and so breaks nobody.
    for (ArgSpec parameter : command.positionalParameters()) {
      if (parameter.arity().toString().equals("0..1")) {
        given.add(parameter);
        facts.add(subject, "requires " + given.stream().map(OptionFacts::name).sorted().toList());
        facts.add(subject, name(parameter) + " has arity 1");
      }
    }
    for (OptionSpec option : command.options()) {
      for (String name : option.names()) {
        addArgument(facts, subject, name, option);
      }
    }
    for (PositionalParamSpec parameter : command.positionalParameters()) {
      addArgument(facts, subject, name(parameter), parameter);
    }
    command
        .subcommands()
        .forEach((name, sub) -> addCommand(facts, subject + " " + name, sub.getCommandSpec()));
  }

  private static String name(ArgSpec argument) {
    return argument instanceof OptionSpec option
        ? option.longestName()
        : "parameter " + ((PositionalParamSpec) argument).index();
  }

  private static void addArgument(Facts facts, String subject, String name, ArgSpec argument) {
    facts.add(subject, name + " has arity " + argument.arity());
    if (argument.isPositional()) {
      facts.add(subject, name + " is " + argument.paramLabel());
    }
    if (argument.isMultiValue()) {
      facts.add(subject, name + " may be repeated");
    }
    if (!argument.splitRegex().isEmpty()) {
      facts.add(subject, name + " is split at '" + argument.splitRegex() + "'");
    }
    if (argument.paramLabel().contains("|")) {
      Stream.of(argument.paramLabel().split("\\|"))
          .forEach(choice -> facts.add(subject, name + " takes " + choice));
    }
    Object[] choices = argument.auxiliaryTypes()[0].getEnumConstants();
    for (Object choice : choices == null ? new Object[0] : choices) {
      facts.add(subject, name + " takes " + choice.toString().toLowerCase(Locale.ROOT));
    }
  }

  private static void addSettings(Facts facts, CommandSpec serve, Path file) throws IOException {
    for (OptionSpec option : serve.options()) {
      if (option.usageHelp() || option.versionHelp()) {
        continue;
      }
      String setting = option.longestName().substring(2);
      String variable = "TIDEMARK_SERVE_" + setting.toUpperCase(Locale.ROOT).replace('-', '_');
      String value = Files.writeString(file, "").toString();
      if (value.equals(
          new ServeSettings(Map.of(variable, value), List.of()).defaultValue(option))) {
        facts.add("command serve", "reads $" + variable);
      }
      if (!setting.equals("config")) {
        Files.writeString(file, setting + " = x");
        if ("x"
            .equals(new ServeSettings(Map.of(), List.of("--config", value)).defaultValue(option))) {
          facts.add("command serve", "reads the setting " + setting);
        }
      }
    }
  }
}
