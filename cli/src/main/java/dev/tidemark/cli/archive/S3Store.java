package dev.tidemark.cli.archive;

import dev.tidemark.log.archive.ObjectStore;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.NonRetryableException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsProfileRegionProvider;
import software.amazon.awssdk.regions.providers.AwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.SystemSettingsRegionProvider;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.utils.Md5Utils;

/** Objects under a prefix of an S3 bucket. Credentials come from the SDK's usual sources. */
public final class S3Store implements ObjectStore {
  private static final Duration CONNECT_PATIENCE = Duration.ofSeconds(3);
  private static final Duration SILENCE_PATIENCE = Duration.ofSeconds(20);

  /** The socket's timeout does not end an upload that the store has stopped reading. */
  private static final Duration ATTEMPT_PATIENCE = Duration.ofMinutes(5);

  private final S3Client client;
  private final String bucket;
  private final String prefix;

  /**
   * Makes no request.
   *
   * @param prefix empty, or ends with a slash
   * @param endpoint null for AWS
   */
  public S3Store(
      String bucket, String prefix, @Nullable URI endpoint, AwsCredentialsProvider credentials) {
    this.bucket = bucket;
    this.prefix = prefix;
    S3ClientBuilder builder =
        S3Client.builder()
            .credentialsProvider(credentials)
            .httpClientBuilder(
                Apache5HttpClient.builder()
                    .connectionTimeout(CONNECT_PATIENCE)
                    .socketTimeout(SILENCE_PATIENCE))
            .overrideConfiguration(settings -> settings.apiCallAttemptTimeout(ATTEMPT_PATIENCE))
            // Not every store knows the newer checksums. Uploads carry an MD5, and blocks their
            // CRCs.
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
    if (endpoint != null) {
      // Such a store seldom has a region, and the machine's own is not worth a look-up.
      builder
          .endpointOverride(endpoint)
          .forcePathStyle(true)
          .region(
              new AwsRegionProviderChain(
                      new SystemSettingsRegionProvider(),
                      new AwsProfileRegionProvider(),
                      () -> Region.US_EAST_1)
                  .getRegion());
    }
    client = builder.build();
  }

  @Override
  public String location() {
    return ("s3://" + bucket + "/" + prefix).replaceFirst("/$", "");
  }

  @Override
  public @Nullable Tail tail(String key, int length) throws IOException {
    return get(key, "bytes=-" + length, length);
  }

  @Override
  public byte[] read(String key, long offset, int length) throws IOException {
    Tail range = get(key, "bytes=" + offset + "-" + (offset + length - 1), length);
    return range == null ? new byte[0] : range.bytes();
  }

  private @Nullable Tail get(String key, String range, int length) throws IOException {
    try {
      try {
        return client.getObject(
            request -> request.bucket(bucket).key(prefix + key).range(range),
            (response, body) -> {
              Long sent = response.contentLength();
              if (sent != null && sent > length) {
                body.abort();
                throw NonRetryableException.create("it ignores the range of a read");
              }
              return new Tail(
                  body.readNBytes(length), Objects.requireNonNullElse(response.eTag(), ""));
            });
      } catch (NoSuchKeyException e) {
        return null;
      } catch (S3Exception e) {
        if (e.statusCode() != 416) {
          throw e;
        }
        // The object is too short for the range.
        return new Tail(
            new byte[0],
            client.headObject(request -> request.bucket(bucket).key(prefix + key)).eTag());
      }
    } catch (SdkException e) {
      throw failure(e);
    }
  }

  @Override
  public boolean write(String key, Path file, @Nullable String expected) throws IOException {
    var request =
        PutObjectRequest.builder()
            .bucket(bucket)
            .key(prefix + key)
            .contentMD5(Md5Utils.md5AsBase64(file.toFile()));
    try {
      client.putObject(
          (expected == null ? request.ifNoneMatch("*") : request.ifMatch(expected)).build(),
          RequestBody.fromFile(file));
      return true;
    } catch (SdkException e) {
      if (e instanceof NoSuchKeyException
          || (e instanceof S3Exception refusal
              && (refusal.statusCode() == 412 || refusal.statusCode() == 409))) {
        return false;
      }
      throw failure(e);
    }
  }

  @Override
  public void delete(String key) throws IOException {
    try {
      client.deleteObject(request -> request.bucket(bucket).key(prefix + key));
    } catch (SdkException e) {
      throw failure(e);
    }
  }

  @Override
  public void deleteFolder(String folder) throws IOException {
    try {
      for (S3Object object :
          client
              .listObjectsV2Paginator(
                  request -> request.bucket(bucket).prefix(prefix + folder + "/"))
              .contents()) {
        delete(object.key().substring(prefix.length()));
      }
    } catch (SdkException e) {
      throw failure(e);
    }
  }

  /**
   * The store's own text is left out, and so is the cause, since they may quote the request's key
   * id or token.
   */
  private static IOException failure(SdkException e) {
    if (e instanceof AwsServiceException refusal) {
      String code =
          refusal.awsErrorDetails() == null ? null : refusal.awsErrorDetails().errorCode();
      return new IOException(
          "it answers "
              + refusal.statusCode()
              + (code != null && code.matches("[A-Za-z.]{1,64}") ? " " + code : ""));
    }
    String message = String.valueOf(e.getMessage());
    return new IOException(
        message.startsWith("Unable to load credentials")
            ? "the AWS SDK finds no credentials"
            : message);
  }

  @Override
  public void close() {
    client.close();
  }
}
