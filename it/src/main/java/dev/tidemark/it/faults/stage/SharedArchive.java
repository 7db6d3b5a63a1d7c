package dev.tidemark.it.faults.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.ZstdInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** A directory that the nodes have as their archive, laid out as docs/storage.md says. */
public final class SharedArchive {
  private static final int FOOTER_BYTES = 72;
  private static final int ENTRY_BYTES = 20;

  private final Path files;
  private final Path mount;

  public SharedArchive(Path parent) throws IOException {
    files = Files.createDirectory(parent.resolve("archive-files"));
    mount = Files.createSymbolicLink(parent.resolve("archive"), files);
  }

  public String location() {
    return "file:" + mount;
  }

  public void takeAway() throws IOException {
    Files.delete(mount);
  }

  public void bringBack() throws IOException {
    Files.createSymbolicLink(mount, files);
  }

  /** Whether a node is writing an object. */
  public static boolean isUploading(Path data) {
    String[] names =
        data.resolve("log/scratch").toFile().list((directory, name) -> name.startsWith("object-"));
    return names != null && names.length > 0;
  }

  /** The files that hold a text once they are decompressed, unfinished uploads included. */
  public List<Path> holding(String text) throws IOException {
    var found = new ArrayList<Path>();
    for (Path file : list(files.toFile())) {
      try {
        if (decompress(Files.readAllBytes(file)).contains(text)) {
          found.add(file);
        }
      } catch (NoSuchFileException renamedMeanwhile) {
        // The object that it has become is older or newer than this search.
      }
    }
    return found;
  }

  /** Flips a bit in a block of a log's newest object. */
  public Path damageNewest(String logId, Random random) throws IOException {
    Path newest =
        list(files.resolve(logId).toFile()).stream()
            .filter(file -> file.toFile().getName().matches("\\d+-[0-9a-f]+"))
            .max(Comparator.naturalOrder())
            .orElseThrow();
    byte[] bytes = Files.readAllBytes(newest);
    bytes[
            random.nextInt(
                bytes.length
                    - FOOTER_BYTES
                    - ENTRY_BYTES * ByteBuffer.wrap(bytes).getInt(bytes.length - 16))] ^=
        1;
    return Files.write(newest, bytes);
  }

  private static List<Path> list(File file) {
    File[] entries = file.listFiles();
    return entries == null
        ? List.of(file.toPath())
        : Stream.of(entries).flatMap(entry -> list(entry).stream()).toList();
  }

  private static String decompress(byte[] bytes) {
    var text = new ByteArrayOutputStream();
    try (var blocks = new ZstdInputStream(new ByteArrayInputStream(bytes))) {
      blocks.transferTo(text);
    } catch (IOException endOfBlocks) {
      // The table follows them, or the upload was cut short.
    }
    return text.toString(ISO_8859_1);
  }
}
