package dev.tidemark.it.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;
import org.rocksdb.SstFileReaderIterator;

/** Searches files for a text, as an auditor would. */
final class Traces {
  private Traces() {}

  /**
   * The files under a directory that hold the text. RocksDB's tables are compressed, so they are
   * read through it too.
   */
  static List<Path> of(String text, Path directory) throws IOException, RocksDBException {
    var found = new ArrayList<Path>();
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        if (holds(file, text) || (file.toString().endsWith(".sst") && tableHolds(file, text))) {
          found.add(directory.relativize(file));
        }
      }
    }
    return found;
  }

  private static boolean holds(Path file, String text) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      String tail = "";
      for (byte[] part = in.readNBytes(1 << 20); part.length > 0; part = in.readNBytes(1 << 20)) {
        String joined = tail + new String(part, ISO_8859_1);
        if (joined.contains(text)) {
          return true;
        }
        tail = joined.substring(Math.max(0, joined.length() - text.length()));
      }
      return false;
    }
  }

  /**
   * It reads the live entries. A table that has any other kind is taken to hold the text, unless it
   * is the index's.
   */
  private static boolean tableHolds(Path file, String text) throws RocksDBException {
    RocksDB.loadLibrary();
    try (var options = new Options();
        var table = new SstFileReader(options);
        var read = new ReadOptions()) {
      table.open(file.toString());
      long live = 0;
      try (SstFileReaderIterator entries = table.newIterator(read)) {
        for (entries.seekToFirst(); entries.isValid(); entries.next(), live++) {
          if ((new String(entries.key(), ISO_8859_1) + new String(entries.value(), ISO_8859_1))
              .contains(text)) {
            return true;
          }
        }
      }
      return live < table.getTableProperties().getNumEntries()
          && !file.getParent().endsWith("index");
    }
  }
}
