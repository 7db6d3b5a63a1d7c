package dev.tidemark.it.rig;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** A private SeaweedFS on loopback, with one bucket. It cannot outlive this JVM. */
public final class S3Server implements AutoCloseable {
  public static final String BUCKET = "events";

  /** Its input ends without a line only if this JVM has died, which no shutdown hook would see. */
  private static final String WATCHDOG = "trap '' HUP INT TERM; read -r line || kill -KILL \"$0\"";

  public final String keyId = "key" + UUID.randomUUID().toString().substring(0, 8);
  public final String secret = UUID.randomUUID().toString();

  private final Path directory;
  private final Port s3 = Port.reserve();
  private final List<Port> ports = new ArrayList<>(List.of(s3));
  private final Process process;

  private S3Server(Path program) throws IOException {
    directory = Files.createTempDirectory("tidemark-s3-");
    Files.writeString(
        directory.resolve("s3.json"),
        """
        {"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
          "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}"""
            .formatted(keyId, secret));
    var command =
        new ArrayList<>(
            List.of(
                program.toString(),
                "server",
                "-dir=.",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.electionTimeout=200ms",
                "-master.heartbeatInterval=50ms",
                "-master.volumeSizeLimitMB=256",
                "-volume.max=32",
                "-volume.minFreeSpace=0",
                "-filer.localSocket=filer.sock",
                "-s3",
                "-s3.config=s3.json",
                "-s3.ip.bind=127.0.0.1",
                "-s3.localSocket=s3.sock",
                "-s3.port.iceberg=0",
                "-s3.port=" + s3.socketAddress().getPort()));
    for (String name :
        List.of(
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
            "s3.port.grpc")) {
      Port port = Port.reserve();
      ports.add(port);
      command.add("-" + name + "=" + port.socketAddress().getPort());
    }
    process = spawn(command);
    Process watchdog = spawn(List.of("sh", "-c", WATCHDOG, Long.toString(process.pid())));
    var unused = process.onExit().thenRun(watchdog::destroyForcibly);
  }

  /**
   * Whether to run what needs it: if it is installed, and always under {@code -Ds3.required=true},
   * so that its absence fails a test instead of skipping it.
   */
  public static boolean isAvailable() {
    return Boolean.getBoolean("s3.required") || Programs.find("weed").isPresent();
  }

  public static S3Server start() throws IOException {
    var server =
        new S3Server(
            Programs.find("weed")
                .orElseThrow(
                    () -> new IllegalStateException("there is no weed: install seaweedfs")));
    try (S3Client client =
        S3Client.builder()
            .endpointOverride(server.endpoint())
            .forcePathStyle(true)
            .region(Region.US_EAST_1)
            .credentialsProvider(server.credentials())
            .build()) {
      Poll.until(
          "SeaweedFS to take a bucket",
          () -> {
            try {
              return Optional.of(client.createBucket(request -> request.bucket(BUCKET)));
            } catch (SdkException notYet) {
              if (!server.process.isAlive()) {
                throw new IllegalStateException("SeaweedFS did not start", notYet);
              }
              return Optional.empty();
            }
          });
      return server;
    } catch (RuntimeException e) {
      try (server) {
        throw new IllegalStateException(Files.readString(server.directory.resolve("output")), e);
      }
    }
  }

  public URI endpoint() {
    return URI.create("http://" + s3.address());
  }

  public AwsCredentialsProvider credentials() {
    return StaticCredentialsProvider.create(AwsBasicCredentials.create(keyId, secret));
  }

  /** The variables that give a process the credentials, and keep its SDK from looking elsewhere. */
  public Map<String, String> environment() {
    return Map.of(
        "AWS_ACCESS_KEY_ID",
        keyId,
        "AWS_SECRET_ACCESS_KEY",
        secret,
        "AWS_SESSION_TOKEN",
        "",
        "AWS_REGION",
        "us-east-1",
        "AWS_EC2_METADATA_DISABLED",
        "true");
  }

  /** Sends a signal such as {@code STOP} or {@code CONT}. */
  public void signal(String name) throws IOException {
    spawn(List.of("sh", "-c", "kill -" + name + " \"$0\"", Long.toString(process.pid())))
        .onExit()
        .join();
  }

  private Process spawn(List<String> command) throws IOException {
    return new ProcessBuilder(command)
        .directory(directory.toFile())
        .redirectErrorStream(true)
        .redirectOutput(Redirect.appendTo(directory.resolve("output").toFile()))
        .start();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    for (Port port : ports) {
      // It has no setting for where these go.
      for (String part : List.of("master", "volume", "filer", "s3")) {
        Rig.deleteTree(
            Path.of(
                "/tmp/seaweedfs-" + part + "-grpc-" + port.socketAddress().getPort() + ".sock"));
      }
      port.close();
    }
    Rig.deleteTree(directory);
  }
}
