package dev.tidemark.kurrent;

import com.google.protobuf.ByteString;
import io.kurrent.dbclient.proto.shared.Shared;
import java.util.regex.Pattern;

/** Says which streams can be used for what. */
final class StreamNames {
  static final String METADATA_PREFIX = "$$";

  /** The log's own limit is on bytes. This one keeps a name small enough to quote. */
  private static final int MAX_BYTES = 512;

  private static final Pattern READABLE =
      Pattern.compile(
          "[^$].*|\\$(?:\\$[^$].*|ce-.+|et-(?!\\$deleted$).+|streams|projections-.+-result|clock|compaction)",
          Pattern.DOTALL);

  private StreamNames() {}

  static String of(Shared.StreamIdentifier identifier) {
    ByteString name = identifier.getStreamName();
    if (!name.isValidUtf8()) {
      throw Failures.invalid("the stream name is not UTF-8");
    }
    return checked(name.toStringUtf8());
  }

  static String checked(String name) {
    if (name.isEmpty() || name.equals(METADATA_PREFIX)) {
      throw Failures.invalid("the stream name is empty");
    } else if (name.length() > MAX_BYTES) {
      throw Failures.invalid("the stream name is too long: the limit is 255 bytes");
    }
    return name;
  }

  static Shared.StreamIdentifier identifier(String name) {
    return Shared.StreamIdentifier.newBuilder()
        .setStreamName(ByteString.copyFromUtf8(name))
        .build();
  }

  static String readable(String name) {
    if (!READABLE.matcher(name).matches()) {
      throw Failures.unsupported("the system stream " + name);
    }
    return name;
  }

  /** A user's stream, or its metadata stream. */
  static String writable(String name) {
    ofUser(subjectOf(name));
    return name;
  }

  static String ofUser(String name) {
    if (name.startsWith("$")) {
      throw Failures.unsupported("changing the system stream " + name);
    }
    return name;
  }

  static boolean isMetadata(String name) {
    return name.startsWith(METADATA_PREFIX);
  }

  /** The stream that a metadata stream is about, or else the stream itself. */
  static String subjectOf(String name) {
    return isMetadata(name) ? name.substring(METADATA_PREFIX.length()) : name;
  }
}
