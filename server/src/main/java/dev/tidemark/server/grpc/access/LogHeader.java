package dev.tidemark.server.grpc.access;

import dev.tidemark.node.api.Errors;
import dev.tidemark.policy.catalog.LogRules;
import io.grpc.Metadata;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Set;

/** The header that says which log a call is for. */
public final class LogHeader {
  public static final Metadata.Key<String> KEY =
      Metadata.Key.of("tidemark-log", Metadata.ASCII_STRING_MARSHALLER);

  private LogHeader() {}

  /** Throws INVALID if the header is malformed, which must never be taken to mean "default". */
  public static String of(Metadata headers) {
    Iterable<String> given = headers.getAll(KEY);
    if (given == null) {
      return LogRules.DEFAULT;
    }
    var names = new ArrayList<String>();
    given.forEach(names::add);
    return checked(names);
  }

  /** The one name among those that a request gives. Throws INVALID unless there is just that. */
  public static String checked(Collection<String> names) {
    if (Set.copyOf(names).size() != 1) {
      throw Errors.invalid("log", "the call names more than one log");
    }
    String name = names.iterator().next();
    if (!LogRules.isWellFormed(name)) {
      throw Errors.invalid(
          "log",
          "\""
              + name
              + "\" cannot name a log: use 1 to 64 lower-case ASCII letters, digits, '_' and '-'");
    }
    return name;
  }
}
