package dev.tidemark.cluster.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.StoredFile;
import dev.tidemark.log.archive.ArchiveFolder;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.archive.ObjectStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The file of an unfinished restore. It names the folder in an archive that the restore uploads to,
 * since nothing else knows that log id.
 */
final class RestoreMarker {
  private static final Pattern UPLOADS = Pattern.compile("([0-9A-Za-z-]+) (.+)\n", Pattern.DOTALL);

  private final DataDirectory directory;

  RestoreMarker(DataDirectory directory) {
    this.directory = directory;
  }

  void noteUploads(String logId, ObjectStore store) throws IOException {
    write(logId + " " + store.location() + "\n");
  }

  /** Deletes the folder that it names, if any, and leaves an empty marker. */
  void deleteUploads(@Nullable ObjectStore store) throws IOException {
    Path file = directory.restoreMarker();
    Matcher uploads =
        UPLOADS.matcher(Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "");
    if (uploads.matches()) {
      String location = uploads.group(2);
      String advice =
          "an unfinished restore has left the folder %s in %s: restore again with that --archive, or delete that folder and %s"
              .formatted(uploads.group(1), location, directory.root());
      if (store == null || !store.location().equals(location)) {
        throw new IOException(advice);
      }
      try {
        new ArchiveFolder(store, uploads.group(1)).delete();
      } catch (IOException e) {
        throw new IOException(advice + " (" + LogArchive.reasonOf(e) + ")", e);
      }
    }
    write("");
  }

  private void write(String text) throws IOException {
    Files.writeString(directory.restoreMarker(), text);
    StoredFile.sync(directory.restoreMarker());
    StoredFile.sync(directory.root());
  }
}
