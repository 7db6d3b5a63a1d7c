package dev.tidemark.cli.serve;

import dev.tidemark.cli.command.TextFile;
import java.io.File;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IDefaultValueProvider;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/**
 * Supplies the options of {@code serve} that its command line lacks, from the environment or else
 * from a file. An unknown name is an error, so that a typo cannot leave a node on a default.
 */
public final class ServeSettings implements IDefaultValueProvider {
  private static final String VARIABLE_PREFIX = "TIDEMARK_SERVE_";
  private static final String FILE_OPTION = "--config";
  private static final String DATA_OPTION = "--data";
  private static final int MAX_FILE_BYTES = 1 << 20;

  /** A value, and the variable or the line that gave it. */
  private record Setting(String value, String place) {}

  private final Map<String, String> environment;
  private final List<String> arguments;
  private @Nullable Map<String, Setting> settings;

  public ServeSettings(Map<String, String> environment, List<String> arguments) {
    this.environment = environment;
    this.arguments = arguments;
  }

  @Override
  public @Nullable String defaultValue(ArgSpec argument) {
    if (!(argument instanceof OptionSpec option) || !option.command().name().equals("serve")) {
      return null;
    }
    if (settings == null) {
      settings = load(option.command());
    }
    Setting setting = settingFor(option);
    if (setting == null) {
      return null;
    }
    try {
      if (option.longestName().equals(DATA_OPTION)) {
        DataSetting.check(setting.value());
      } else {
        Placeholders.check(setting.value());
      }
    } catch (IllegalArgumentException doubtful) {
      throw refusal(option.command(), setting.place(), doubtful.getMessage());
    }
    return setting.value();
  }

  /**
   * Returns the error's message, after the variable or the line that gave the value, if one did.
   */
  public String explain(ParameterException error) {
    Setting setting = error.getArgSpec() instanceof OptionSpec option ? settingFor(option) : null;
    return (setting == null ? "" : setting.place() + ": ") + error.getMessage();
  }

  /**
   * Null for an option that the command line has. Given a default of true, picocli would take a
   * flag such as --join to mean false.
   */
  private @Nullable Setting settingFor(OptionSpec option) {
    String name = option.longestName();
    boolean given =
        arguments.stream().anyMatch(word -> word.equals(name) || word.startsWith(name + "="));
    return given || settings == null ? null : settings.get(name);
  }

  private Map<String, Setting> load(CommandSpec serve) {
    var fromEnvironment = new HashMap<String, Setting>();
    environment.forEach(
        (name, value) -> {
          if (name.startsWith(VARIABLE_PREFIX)) {
            String setting =
                name.substring(VARIABLE_PREFIX.length()).toLowerCase(Locale.ROOT).replace('_', '-');
            fromEnvironment.put(
                option(serve, setting, name).longestName(), new Setting(value, name));
          }
        });
    Setting named = fromEnvironment.get(FILE_OPTION);
    String file = named == null ? null : named.value();
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i).startsWith(FILE_OPTION + "=")) {
        file = arguments.get(i).substring(FILE_OPTION.length() + 1);
      } else if (i > 0 && arguments.get(i - 1).equals(FILE_OPTION)) {
        file = arguments.get(i);
      }
    }
    Map<String, Setting> all = file == null ? new HashMap<>() : read(serve, file);
    all.putAll(fromEnvironment);
    return all;
  }

  private static Map<String, Setting> read(CommandSpec serve, String file) {
    var found = new HashMap<String, Setting>();
    int number = 0;
    for (String text : TextFile.read(serve.commandLine(), file, MAX_FILE_BYTES).lines().toList()) {
      String place = file + ", line " + ++number;
      SettingsLine line;
      try {
        line = SettingsLine.parse(text);
      } catch (IllegalArgumentException malformed) {
        throw refusal(serve, place, malformed.getMessage());
      }
      if (line == null) {
        continue;
      }
      OptionSpec option = option(serve, line.name(), place);
      if (option.longestName().equals(FILE_OPTION)) {
        throw refusal(serve, place, "a settings file cannot name another");
      } else if (found.put(option.longestName(), new Setting(valueOf(option, line), place))
          != null) {
        throw refusal(serve, place, line.name() + " is given twice");
      }
    }
    return found;
  }

  /** The data directory, and any other path that exists as it is written, keep their whole text. */
  private static String valueOf(OptionSpec option, SettingsLine line) {
    boolean existingPath =
        option.paramLabel().matches("DIR|FILE")
            && new File(Objects.toString(Placeholders.expand(line.written()), "")).exists();
    return existingPath || option.longestName().equals(DATA_OPTION) ? line.written() : line.value();
  }

  private static OptionSpec option(CommandSpec serve, String setting, String place) {
    OptionSpec option = serve.optionsMap().get("--" + setting);
    if (option == null || option.usageHelp() || option.versionHelp()) {
      throw refusal(serve, place, "there is no setting \"" + setting + '"');
    }
    return option;
  }

  private static ParameterException refusal(
      CommandSpec serve, String place, @Nullable String cause) {
    return new ParameterException(serve.commandLine(), place + ": " + cause);
  }
}
