package dev.tidemark.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.client.Expect;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.kurrent.source.ConnectionString;
import dev.tidemark.kurrent.source.SourceEvent;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.StreamMetadata;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How far an import from a server has come. It is the metadata of a stream in the target. */
final class ImportBookmark {
  static final String STREAM_PREFIX = "tidemark-import-";

  private final TidemarkClient target;
  private final ConnectionString source;
  private final String stream;
  private SourceEvent.@Nullable Position position;
  private long losses;

  /** The projections that the import has created here: by name, the hash of the source. */
  private final Map<String, String> projections = new TreeMap<>();

  ImportBookmark(TidemarkClient target, ConnectionString source) {
    this.target = target;
    this.source = source;
    stream = STREAM_PREFIX + UUID.nameUUIDFromBytes(source.toString().getBytes(UTF_8));
  }

  /** A restart forgets the place, and keeps the record of what the import has created. */
  void load(boolean restart) {
    String stored = target.retention().describe(stream).getMetadata().getCustom();
    if (stored.isEmpty()) {
      return;
    }
    try {
      JsonNode fields = new ObjectMapper().readTree(stored);
      fields
          .path("projections")
          .properties()
          .forEach(one -> projections.put(one.getKey(), one.getValue().asText()));
      if (!restart && fields.has("commit")) {
        position =
            new SourceEvent.Position(
                fields.path("commit").asLong(), fields.path("prepare").asLong());
        losses = fields.path("losses").asLong();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Every event through that position must already be in the target. */
  void save(SourceEvent.Position through, long lossesSoFar) {
    position = through;
    losses = lossesSoFar;
    store();
  }

  private void store() {
    ObjectNode fields = JsonNodeFactory.instance.objectNode().put("source", source.toString());
    if (position != null) {
      fields
          .put("commit", position.commit())
          .put("prepare", position.prepare())
          .put("losses", losses);
    }
    projections.forEach(fields.putObject("projections")::put);
    target
        .retention()
        .setMetadata(
            stream, Expect.any(), StreamMetadata.newBuilder().setCustom(fields.toString()).build());
  }

  /** Records that the import is about to create the projection. */
  void claim(Projection projection) {
    projections.put(projection.getName(), hashOf(projection));
    store();
  }

  /** Whether the import has created it, and nobody has changed its source since. */
  boolean owns(Projection projection) {
    return hashOf(projection).equals(projections.get(projection.getName()));
  }

  Set<String> claimed() {
    return Set.copyOf(projections.keySet());
  }

  void release(String projection) {
    if (projections.remove(projection) != null) {
      store();
    }
  }

  private static String hashOf(Projection projection) {
    return UUID.nameUUIDFromBytes(projection.getSource().getBytes(UTF_8)).toString();
  }

  SourceEvent.@Nullable Position position() {
    return position;
  }

  /** How many events through its position could not be kept as they were. */
  long losses() {
    return losses;
  }
}
