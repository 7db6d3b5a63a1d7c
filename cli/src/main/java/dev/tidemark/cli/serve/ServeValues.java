package dev.tidemark.cli.serve;

import dev.tidemark.cluster.Addresses;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the addresses and sizes in the settings of {@code serve}. */
final class ServeValues {
  private ServeValues() {}

  record Named(String id, InetSocketAddress address) {}

  static final class Address implements ITypeConverter<InetSocketAddress> {
    @Override
    public InetSocketAddress convert(String text) {
      try {
        return Addresses.parse(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(e.getMessage());
      }
    }
  }

  static final class Peer implements ITypeConverter<Named> {
    @Override
    public Named convert(String text) {
      int split = text.indexOf('=');
      if (split < 0) {
        throw new TypeConversionException("\"" + text + "\" is not ID=HOST:PORT");
      }
      return new Named(
          text.substring(0, split).strip(),
          new Address().convert(text.substring(split + 1).strip()));
    }
  }

  /** Refuses what would pass for one URL, and then allow none of those that were meant. */
  static final class AllowedUrl implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (text.matches("(?i).*[,;](https?://.*)?")) {
        throw new TypeConversionException(
            "\"" + text + "\" is not one URL; put spaces between URLs");
      } else if (text.endsWith("*")) {
        throw new TypeConversionException(
            "\"" + text + "\" needs no *, since the paths below a URL are allowed with it");
      }
      return text;
    }
  }

  static final class Size implements ITypeConverter<Long> {
    private static final Pattern SIZE =
        Pattern.compile("(\\d{1,18}) ?B?|(\\d{1,9}(?:\\.\\d{1,2})?) ?([KMGT])(?:I?B)?");

    /** Three decimals are refused, since 1.024 is how some write 1024. */
    @Override
    public Long convert(String text) {
      Matcher size = SIZE.matcher(text.toUpperCase(Locale.ROOT));
      if (!size.matches()) {
        throw new TypeConversionException(
            "\"" + text + "\" is not a size such as 512KiB, 64MiB or 1.5GiB");
      } else if (size.group(1) != null) {
        return Long.parseLong(size.group(1));
      }
      long unit = 1L << (10 * (1 + "KMGT".indexOf(size.group(3))));
      BigInteger bytes =
          new BigDecimal(size.group(2)).multiply(BigDecimal.valueOf(unit)).toBigInteger();
      if (bytes.bitLength() >= Long.SIZE) {
        throw new TypeConversionException("\"" + text + "\" is too large");
      }
      return bytes.longValue();
    }
  }
}
