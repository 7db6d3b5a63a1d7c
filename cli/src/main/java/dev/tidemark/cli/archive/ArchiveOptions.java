package dev.tidemark.cli.archive;

import dev.tidemark.log.archive.DirectoryStore;
import dev.tidemark.log.archive.ObjectStore;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;

/** The options that name an archive. */
public final class ArchiveOptions {
  private static final Pattern S3 =
      Pattern.compile(
          "s3://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])((?:/[\\w!*'()=+-][\\w!.*'()=+-]*)*)/?");

  @Option(
      names = "--archive",
      paramLabel = "s3://BUCKET/PREFIX|file:DIR",
      description = "Where sealed segments are archived. It is the same for every node.")
  private @Nullable String location;

  @Option(
      names = "--archive-endpoint",
      paramLabel = "URL",
      description = "The address of an S3 server other than AWS.")
  private @Nullable String endpoint;

  /**
   * Null if no archive is named. No error repeats a value, which may hold credentials by mistake.
   */
  public @Nullable ObjectStore open(CommandLine command) {
    if (endpoint != null && (location == null || !location.startsWith("s3:"))) {
      throw new ParameterException(
          command, "--archive-endpoint needs --archive s3://BUCKET/PREFIX");
    } else if (location == null) {
      return null;
    } else if (location.matches("file:(///|/?)[^/].*")) {
      return new DirectoryStore(Path.of(location.substring("file:".length())));
    }
    Matcher s3 = S3.matcher(location);
    if (!s3.matches()) {
      throw new ParameterException(
          command,
          "--archive takes file:DIR, or s3://BUCKET/PREFIX with a bucket's name and a prefix of letters, digits, dots, dashes and slashes");
    }
    try {
      return new S3Store(
          s3.group(1),
          s3.group(2).isEmpty() ? "" : s3.group(2).substring(1) + "/",
          endpoint == null ? null : parse(endpoint, command),
          DefaultCredentialsProvider.builder().build());
    } catch (SdkException e) {
      throw new ParameterException(
          command,
          String.valueOf(e.getMessage()).startsWith("Unable to load region")
              ? "--archive needs the bucket's region: set AWS_REGION"
              : "--archive cannot be used: " + e.getMessage(),
          e);
    }
  }

  private static URI parse(String endpoint, CommandLine command) {
    try {
      var url = new URI(endpoint);
      if (endpoint.matches("https?://[^@?#]+") && url.getHost() != null) {
        return url;
      }
    } catch (URISyntaxException e) {
      // Its message has the value.
    }
    throw new ParameterException(
        command,
        "--archive-endpoint takes http://HOST:PORT or https://HOST:PORT. Credentials go in the AWS SDK's variables or files");
  }
}
