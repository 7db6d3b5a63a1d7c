package dev.tidemark.cluster.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.proto.Lineage;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.segment.RecordChunk;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.policy.proto.Consumption;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Subscription;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.IdSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestoreTest {
  @TempDir Path dir;

  @Test
  void epochsRiseAcrossRestoresAndNobodyHoldsThem() {
    Manifest.Builder saved = Manifest.newBuilder().setLineage(Lineage.newBuilder().setLogId("a"));
    saved.addSegments(Manifests.sealed(new Segment(1, 1, 9, 0)));
    var held = Consumption.newBuilder().setEpoch(7).setCheckpoint(4).setAttached(true);
    saved
        .getCatalogBuilder()
        .putPropagators(
            "s",
            Propagator.newBuilder()
                .setName("s")
                .setSubscription(Subscription.getDefaultInstance())
                .setConsumption(held.setHolder("h").setUnaccounted(true))
                .build());

    Manifest first = Restore.manifestOfNewHistory(saved.build(), 1_000, IdSource.RANDOM);
    assertThat(consumption(first))
        .isEqualTo(
            Consumption.newBuilder()
                .setEpoch(1_000)
                .setCheckpoint(4)
                .setHolder("h")
                .setDeliveredThrough(9)
                .build());
    assertThat(first.getCatalog().getRetiredEpoch()).isEqualTo(1_000);
    assertThat(
            consumption(Restore.manifestOfNewHistory(saved.build(), 2_000, IdSource.RANDOM))
                .getEpoch())
        .isEqualTo(2_000);

    Manifest withSlowClock = Restore.manifestOfNewHistory(first, 5, IdSource.RANDOM);
    assertThat(consumption(withSlowClock).getEpoch()).isEqualTo(1_000);
    assertThat(withSlowClock.getLineage().getAncestorsMap())
        .isEqualTo(Map.of("a", 9L, first.getLineage().getLogId(), 9L));
  }

  @Test
  void everyFlippedByteAndEveryOtherLengthOfABackupIsDamage() throws IOException {
    Path root = dir.resolve("backup");
    backUp(root, "log", 3);
    Path segment;
    try (var files = Files.list(root.resolve("segments"))) {
      segment = files.findAny().orElseThrow();
    }
    for (Path file : List.of(segment, root.resolve("backup"))) {
      byte[] sound = Files.readAllBytes(file);
      for (int at = 0; at < sound.length; at++) {
        byte[] flipped = sound.clone();
        flipped[at] ^= (byte) (1 << (at % 8));
        for (byte[] content :
            List.of(flipped, Arrays.copyOf(sound, at), Arrays.copyOf(sound, sound.length + 1))) {
          Files.write(file, content);
          assertThat(Verification.of(root, null).damage())
              .extracting(Verification.Damage::file)
              .containsExactly(file);
        }
      }
      Files.write(file, sound);
    }
    assertThat(Verification.of(root, null).damage()).isEmpty();
  }

  @Test
  void aServerThatLostEventsCannotReplaceTheBackupThatHasThem() throws IOException {
    Path root = dir.resolve("backup");
    backUp(root, "whole", 3);
    for (int events : new int[] {0, 2, 4}) {
      assertThatThrownBy(() -> backUp(root, "other" + events, events))
          .hasMessageContaining("holds events that the server no longer has");
    }
    assertThat(
            Manifests.head(
                Restore.run(
                    new Backup(root),
                    dir.resolve("data"),
                    null,
                    (store, models) -> {},
                    Clock.SYSTEM,
                    IdSource.RANDOM)))
        .isEqualTo(3);
  }

  @Test
  void anEmptyLogIsRestoredToo() throws IOException {
    backUp(dir.resolve("backup"), "log", 0);
    Manifest restored =
        Restore.run(
            new Backup(dir.resolve("backup")),
            dir.resolve("data"),
            null,
            (store, models) -> {},
            Clock.SYSTEM,
            IdSource.RANDOM);
    assertThat(Verification.of(dir.resolve("data"), null))
        .isEqualTo(new Verification(false, restored, List.of(), 0));
  }

  private static Consumption consumption(Manifest manifest) {
    return manifest.getCatalog().getPropagatorsOrThrow("s").getConsumption();
  }

  /** Backs up a new log of so many events, always under the same log id. */
  private void backUp(Path root, String name, int events) throws IOException {
    try (EventLog log = EventLog.open(dir.resolve(name), List.of())) {
      for (int i = 0; i < events; i++) {
        var event =
            new NewEvent(
                new UUID(1, i), "T", new byte[3], new byte[0], List.of(), "a/b", NewEvent.NO_TIME);
        log.append(new Append(List.of(new StreamWrite("s", Expectation.ANY, List.of(event)))), 1);
      }
      new Backup(root)
          .update(
              new Backup.Source() {
                @Override
                public List<String> projections() {
                  return List.of();
                }

                @Override
                public Backup.ModelPart readModel(String projection, ByteString next) {
                  throw new AssertionError("it has no projection");
                }

                @Override
                public Manifest snapshot() {
                  return Manifest.newBuilder()
                      .setLineage(Lineage.newBuilder().setLogId("a"))
                      .addAllSegments(log.seal().stream().map(Manifests::sealed).toList())
                      .build();
                }

                @Override
                public RecordChunk read(Segment segment, long fromPosition) {
                  return log.export(segment, fromPosition, 1);
                }
              });
    }
  }
}
