package dev.tidemark.cluster.backup;

import com.google.protobuf.ByteString;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.cluster.disk.StoredFile;
import dev.tidemark.cluster.proto.BackupRecord.Model;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.policy.proto.Propagator;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The query models of a backup, one file each. A file is never changed: a newer copy has another
 * name, and the old one goes once the record no longer lists it.
 */
final class BackupModels {
  private static final int FORMAT = 1;

  private final Path directory;

  BackupModels(Path root) {
    directory = root.resolve("models");
  }

  /** Null if the source cannot give the whole model now. */
  @Nullable Model fetch(String projection, Backup.Source source) throws IOException {
    Directories.create(directory);
    Path partial = directory.resolve("partial");
    try {
      var crc = new CRC32C();
      Backup.ModelPart first = source.readModel(projection, ByteString.EMPTY);
      try (OutputStream out = new CheckedOutputStream(Files.newOutputStream(partial), crc)) {
        for (Backup.ModelPart part = first; ; part = source.readModel(projection, part.next())) {
          if (part == null) {
            return null;
          }
          part.entries().writeTo(out);
          if (part.next().isEmpty()) {
            break;
          }
        }
      }
      Model model =
          Objects.requireNonNull(first).model().toBuilder()
              .setProjection(projection)
              .setFormat(FORMAT)
              .setCrc32C((int) crc.getValue())
              .build();
      StoredFile.publish(partial, fileOf(model));
      return model;
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /**
   * Whether a node that starts from the manifest can go on from this model, with no repair to make
   * up for.
   */
  static boolean fits(Model model, Manifest manifest) {
    Propagator entry =
        manifest
            .getCatalog()
            .getPropagatorsOrDefault(model.getProjection(), Propagator.getDefaultInstance());
    return entry.hasProjection()
        && entry.getGeneration() == model.getGeneration()
        && entry.getHorizon().getSequence() == model.getHorizon();
  }

  void deleteAllBut(List<Model> kept) throws IOException {
    if (!Files.isDirectory(directory)) {
      return;
    }
    Set<Path> files = kept.stream().map(this::fileOf).collect(Collectors.toSet());
    try (var others = Files.newDirectoryStream(directory, file -> !files.contains(file))) {
      for (Path file : others) {
        Files.delete(file);
      }
    }
    StoredFile.sync(directory);
  }

  /** What is wrong with a model's file, or null. */
  @Nullable String flawOf(Model model) throws IOException {
    Path file = fileOf(model);
    String what = file + ", the query model of \"" + model.getProjection() + "\", ";
    if (model.getFormat() != FORMAT) {
      return what + "has format " + model.getFormat() + ", and this release reads " + FORMAT;
    } else if (!Files.isRegularFile(file)) {
      return what + "is missing";
    }
    try (var in = new CheckedInputStream(Files.newInputStream(file), new CRC32C())) {
      in.transferTo(OutputStream.nullOutputStream());
      return (int) in.getChecksum().getValue() == model.getCrc32C()
          ? null
          : what + "is damaged: its CRC does not match";
    }
  }

  Path fileOf(Model model) {
    return directory.resolve(
        String.format(
            Locale.ROOT,
            "%d-%d-%08x",
            model.getGeneration(),
            model.getPosition(),
            model.getCrc32C()));
  }
}
