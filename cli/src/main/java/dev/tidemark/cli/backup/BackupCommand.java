package dev.tidemark.cli.backup;

import com.google.protobuf.ByteString;
import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.client.Admin;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.cluster.backup.Backup;
import dev.tidemark.cluster.proto.BackupRecord;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordChunk;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.v1.Propagator.Kind;
import dev.tidemark.v1.ReadModelRequest;
import dev.tidemark.v1.ReadModelResponse;
import dev.tidemark.v1.ReadSegmentRequest;
import dev.tidemark.v1.ReadSegmentResponse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "backup",
    description =
        "Copy a log of a running cluster into a directory, fetching only what that lacks.")
public final class BackupCommand extends ClientCommand {
  @Parameters(paramLabel = "DIR", description = "New, empty, or an earlier backup of this log.")
  Path directory = Path.of("");

  /** Lets the user keep the load of copying off the leader, by naming another node. */
  @Override
  public boolean staysOnGivenNodes() {
    return true;
  }

  @Override
  public void run(TidemarkClient client) {
    Backup.Result result;
    try {
      result = new Backup(directory).update(new Remote(client.admin()));
    } catch (IOException | DamagedRecordException | StorageException e) {
      throw new CommandFailedException(Errors.reason(e));
    }
    warnOfGaps(result);
    print(
        DirectoryCommand.summary("done", result.manifest())
            .put(
                "models",
                result.models().stream()
                    .map(
                        model ->
                            new JsonObject()
                                .put("projection", model.getProjection())
                                .put("position", model.getPosition()))
                    .toList())
            .put("fetched_segments", result.fetchedSegments())
            .put("fetched_bytes", result.fetchedBytes()),
        "backed up %s%s; fetched %s of %s segments (%s bytes)"
            .formatted(
                DirectoryCommand.extent(result.manifest()),
                result.models().isEmpty()
                    ? ""
                    : ", with " + result.models().size() + " of its query models",
                result.fetchedSegments(),
                result.manifest().getSegmentsCount(),
                result.fetchedBytes()));
  }

  private void warnOfGaps(Backup.Result result) {
    Set<String> saved =
        result.models().stream().map(BackupRecord.Model::getProjection).collect(Collectors.toSet());
    for (Propagator entry :
        new TreeMap<>(result.manifest().getCatalog().getPropagatorsMap()).values()) {
      if (entry.hasProjection() && !saved.contains(entry.getName())) {
        terminal()
            .printWarning(
                "the server gave no query model of \"%s\", so a restore builds it from the events that remain"
                    .formatted(entry.getName()));
      } else if (Repairs.clearOfErasuresThrough(Repairs.unfinished(entry)) != Long.MAX_VALUE) {
        terminal()
            .printWarning(
                "the query model of \"%s\" has yet to be cleaned for an erasure: back up again when that has finished"
                    .formatted(entry.getName()));
      } else if (entry.getUncleanedCount() > 0) {
        terminal()
            .printWarning(
                "the query model of \"%s\" could not be cleaned for an erasure, and may hold erased data: rebuild it, and back up again"
                    .formatted(entry.getName()));
      }
    }
  }

  private record Remote(Admin admin) implements Backup.Source {
    @Override
    public Manifest snapshot() throws IOException {
      return Manifest.parseFrom(admin.takeSnapshot().getManifest());
    }

    @Override
    public RecordChunk read(Segment segment, long fromPosition) {
      ReadSegmentResponse chunk =
          admin.readSegment(
              ReadSegmentRequest.newBuilder()
                  .setNumber(segment.number())
                  .setFirstPosition(segment.firstPosition())
                  .setLastPosition(segment.lastPosition())
                  .setChecksum(segment.checksum())
                  .setFromPosition(fromPosition)
                  .build());
      return new RecordChunk(chunk.getRecords().toByteArray(), chunk.getNextPosition());
    }

    @Override
    public List<String> projections() {
      return admin.listPropagators().stream()
          .filter(entry -> entry.getKind() == Kind.PROJECTION)
          .map(entry -> entry.getName())
          .toList();
    }

    @Override
    public Backup.@Nullable ModelPart readModel(String projection, ByteString next) {
      try {
        ReadModelResponse part =
            admin.readModel(
                ReadModelRequest.newBuilder().setProjection(projection).setNext(next).build());
        var model =
            BackupRecord.Model.newBuilder()
                .setGeneration(part.getGeneration())
                .setHorizon(part.getHorizon())
                .setPosition(part.getPosition());
        return new Backup.ModelPart(model.build(), part.getEntries(), part.getNext());
      } catch (RejectedException busyOrGoneOrOfTheFirstRelease) {
        return null;
      }
    }
  }
}
