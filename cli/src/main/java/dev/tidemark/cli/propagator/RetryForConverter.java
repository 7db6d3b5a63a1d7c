package dev.tidemark.cli.propagator;

import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.v1.RetryFor;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the value of {@code --retry-for}. */
final class RetryForConverter implements ITypeConverter<RetryFor> {
  static final String LABEL = "DURATION|forever";

  @Override
  public RetryFor convert(String text) {
    if (text.equals("forever")) {
      return RetryFor.newBuilder().setForever(true).build();
    }
    try {
      return RetryFor.newBuilder().setDuration(Formats.message(Formats.parseWait(text))).build();
    } catch (TypeConversionException notADuration) {
      throw new TypeConversionException(
          "'" + text + "' is neither a duration such as 5m, nor forever");
    }
  }
}
