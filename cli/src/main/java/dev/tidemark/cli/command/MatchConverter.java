package dev.tidemark.cli.command;

import dev.tidemark.client.Match;
import java.util.ArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads one item of a query, such as {@code type=Enrolled,type=Left,tag=course:7}. */
public final class MatchConverter implements ITypeConverter<Match> {
  public static final String LABEL = "type=T,tag=G,...";

  /** A backslash keeps the next character, such as a comma, in the value. */
  private static final Pattern PART =
      Pattern.compile("\\G(type|tag)=((?:[^,\\\\]|\\\\.){1,255})(?:,(?!$)|$)");

  /** Otherwise {@code type=A;tag=x} would be one type, and a condition on it would never fail. */
  private static final Pattern OTHER_SEPARATOR =
      Pattern.compile("(?<!\\\\)(?:[ ;&|](?:type|tag)=| ,)|(?:^|,)(?:type|tag)= ");

  @Override
  public Match convert(String text) {
    var types = new ArrayList<String>();
    var tags = new ArrayList<String>();
    int end = 0;
    for (Matcher part = PART.matcher(text); part.find(); end = part.end()) {
      (part.group(1).equals("type") ? types : tags).add(part.group(2).replaceAll("\\\\(.)", "$1"));
    }
    if (end == 0 || end < text.length() || OTHER_SEPARATOR.matcher(text).find()) {
      throw new TypeConversionException(
          "'" + text + "' is not a list such as type=Enrolled,tag=course:7");
    }
    return Match.types(types.toArray(String[]::new)).withTags(tags.toArray(String[]::new));
  }
}
