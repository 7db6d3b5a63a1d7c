package dev.tidemark.kurrent.convert;

import com.google.protobuf.ByteString;
import io.kurrent.dbclient.proto.shared.Shared;
import java.util.regex.Pattern;

/** Converts stream names, and checks which streams may be read or written. */
public final class StreamNames {
  public static final String METADATA_PREFIX = "$$";

  /** The log's own limit is on bytes. This one keeps a name small enough to quote. */
  private static final int MAX_BYTES = 512;

  private static final Pattern READABLE =
      Pattern.compile(
          "[^$].*|\\$(?:\\$[^$].*|ce-.+|bc-.+|et-(?!\\$deleted$).+|streams|projections-.+-result|clock|compaction)",
          Pattern.DOTALL);

  private StreamNames() {}

  public static String of(Shared.StreamIdentifier identifier) {
    ByteString name = identifier.getStreamName();
    if (!name.isValidUtf8()) {
      throw KurrentErrors.invalid("the stream name is not UTF-8");
    }
    return checked(name.toStringUtf8());
  }

  public static String checked(String name) {
    if (name.isEmpty() || name.equals(METADATA_PREFIX)) {
      throw KurrentErrors.invalid("the stream name is empty");
    } else if (name.length() > MAX_BYTES) {
      throw KurrentErrors.invalid("the stream name is too long: the limit is 255 bytes");
    }
    return name;
  }

  public static Shared.StreamIdentifier identifier(String name) {
    return Shared.StreamIdentifier.newBuilder()
        .setStreamName(ByteString.copyFromUtf8(name))
        .build();
  }

  public static String requireReadable(String name) {
    if (!READABLE.matcher(name).matches()) {
      throw KurrentErrors.unsupported("the system stream " + name);
    }
    return name;
  }

  /** Accepts a user's stream or its metadata stream, and refuses system streams. */
  public static String requireWritable(String name) {
    requireUserStream(subjectOf(name));
    return name;
  }

  public static String requireUserStream(String name) {
    if (name.startsWith("$")) {
      throw KurrentErrors.unsupported("changing the system stream " + name);
    }
    return name;
  }

  /** Whether a projection of a user's writes its results there. */
  public static boolean holdsResults(String name) {
    return name.startsWith("$projections-")
        && !name.startsWith("$projections-$")
        && name.endsWith("-result");
  }

  /** Whether it has the form of a persistent subscription's stream of parked events. */
  public static boolean holdsParked(String name) {
    return name.startsWith("$persistentsubscription-") && name.endsWith("-parked");
  }

  public static boolean isMetadata(String name) {
    return name.startsWith(METADATA_PREFIX);
  }

  /** The stream that a metadata stream is about, or else the stream itself. */
  public static String subjectOf(String name) {
    return isMetadata(name) ? name.substring(METADATA_PREFIX.length()) : name;
  }
}
