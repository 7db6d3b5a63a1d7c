package dev.tidemark.kurrent.convert;

import dev.tidemark.v1.Filter;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Converts the filters of {@code $all}. */
public final class FilterConversion {
  private static final String BY_CATEGORY = "$idx-ce-";
  private static final String BY_TYPE = "$idx-et-";

  /** Common patterns for "not a system name". They are rewritten as one that every node knows. */
  private static final Set<String> NOT_SYSTEM = Set.of("^(?!\\$)", "^(?!\\$).*", "^(?!\\$).+");

  private FilterConversion() {}

  public static Filter onStreams(String regex, List<String> prefixes) {
    var filter = Filter.newBuilder();
    String only = prefixes.size() == 1 ? prefixes.get(0) : "";
    if (!regex.isEmpty()) {
      filter.setStreamPattern(pattern(regex));
    } else if (only.startsWith(BY_CATEGORY)) {
      filter.addStreamPrefixes(only.substring(BY_CATEGORY.length()) + "-");
    } else if (only.startsWith(BY_TYPE)) {
      filter.addTypes(only.substring(BY_TYPE.length()));
    } else if (only.startsWith("$idx-")) {
      throw KurrentErrors.unsupported("indexes other than $idx-ce- and $idx-et-");
    } else if (!prefixes.contains("")) {
      filter.addAllStreamPrefixes(prefixes);
    }
    return filter.build();
  }

  public static Filter onTypes(String regex, List<String> prefixes) {
    var filter = Filter.newBuilder();
    if (!regex.isEmpty()) {
      filter.setTypePattern(pattern(regex));
    } else if (!prefixes.isEmpty()) {
      filter.setTypePattern(
          prefixes.stream().map(Pattern::quote).collect(Collectors.joining("|", "^(?:", ")")));
    }
    return filter.build();
  }

  private static String pattern(String regex) {
    return NOT_SYSTEM.contains(regex) ? "^[^$]" : regex;
  }
}
