package dev.tidemark.log.segment;

import dev.tidemark.log.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Knows which directory holds each segment. The caller must hold a lock.
 *
 * <p>The directory of a segment that was written here is named by the segment's number. The name of
 * an imported copy also has the checksum and a serial number. A copy gets that name only once it is
 * complete and durable, and the newest copy is the one that counts, so one rename replaces a
 * segment.
 */
final class SegmentDirectories {
  private static final Pattern NAME =
      Pattern.compile("(\\d{12})(?:-([0-9a-f]{16})-(\\d{12}))?|partial-\\d+");

  private record Import(long checksum, Path directory) {}

  private final Path root;
  private final Map<Long, Import> imports = new HashMap<>();
  private final Set<Path> unsynced = new LinkedHashSet<>();

  /** The size of each complete segment that is here, by its number. */
  private final NavigableMap<Long, Long> present = new TreeMap<>();

  private long presentBytes;
  private long serial;

  /**
   * Deletes the directories of all segments that are not in the list, except complete imports of
   * later segments.
   */
  SegmentDirectories(Path root, List<Segment> sealed) throws IOException {
    this.root = root;
    // Names sort by number, and the copy that was written here comes before imported ones.
    for (Path directory : Disk.list(root)) {
      Matcher name = NAME.matcher(directory.getFileName().toString());
      if (name.matches() && !keep(directory, name, sealed)) {
        Disk.deleteTree(directory);
      } else if (name.matches()) {
        notePresent(Long.parseLong(name.group(1)), directory);
      }
    }
  }

  private boolean keep(Path directory, Matcher name, List<Segment> sealed) throws IOException {
    if (name.group(1) == null) {
      return false;
    }
    long number = Long.parseLong(name.group(1));
    boolean isSealed = number >= 1 && number <= sealed.size();
    if (name.group(2) == null) {
      return isSealed;
    }
    long checksum = Long.parseUnsignedLong(name.group(2), 16);
    if (isSealed && sealed.get((int) number - 1).checksum() != checksum) {
      return false;
    }
    serial = Math.max(serial, Long.parseLong(name.group(3)));
    register(number, new Import(checksum, directory));
    deleteWritten(number);
    return true;
  }

  /** The directory that opening the log would choose for each segment, given the sorted entries. */
  static Map<Segment, Path> locate(Path root, List<Path> entries, List<Segment> sealed) {
    var latestImports = new HashMap<String, Path>();
    for (Path entry : entries) {
      Matcher name = NAME.matcher(entry.getFileName().toString());
      if (name.matches() && name.group(2) != null) {
        latestImports.put(name.group(1) + name.group(2), entry);
      }
    }
    var located = new LinkedHashMap<Segment, Path>();
    for (Segment segment : sealed) {
      String number = padded(segment.number());
      located.put(
          segment,
          latestImports.getOrDefault(
              number + "%016x".formatted(segment.checksum()), root.resolve(number)));
    }
    return located;
  }

  Path of(Segment segment) {
    Import copy = imports.get(segment.number());
    return copy == null ? writtenDirectory(segment.number()) : copy.directory();
  }

  Path writtenDirectory(long number) {
    return root.resolve(padded(number));
  }

  boolean isImported(Segment segment) {
    Import copy = imports.get(segment.number());
    return copy != null && copy.checksum() == segment.checksum();
  }

  Path newImportDirectory() {
    return root.resolve("partial-" + ++serial);
  }

  /** Makes a synced partial directory the segment's imported copy, durably. */
  void install(Segment segment, Path partial) throws IOException {
    Path directory =
        root.resolve(
            padded(segment.number()) + "-%016x-".formatted(segment.checksum()) + padded(++serial));
    Files.move(partial, directory, StandardCopyOption.ATOMIC_MOVE);
    Disk.force(root);
    register(segment.number(), new Import(segment.checksum(), directory));
    notePresent(segment.number(), directory);
  }

  NavigableMap<Long, Long> present() {
    return present;
  }

  long presentBytes() {
    return presentBytes;
  }

  private void notePresent(long number, Path directory) {
    long bytes =
        directory.resolve(SealedSegment.RECORDS_FILE).toFile().length()
            + directory.resolve(SealedSegment.OFFSETS_FILE).toFile().length();
    presentBytes += bytes - Objects.requireNonNullElse(present.put(number, bytes), 0L);
  }

  /** Deletes a segment. It is renamed first, so that a crash leaves all of it or nothing. */
  void drop(Segment segment) throws IOException {
    Path discarded = newImportDirectory();
    if (Files.exists(of(segment))) {
      Files.move(of(segment), discarded, StandardCopyOption.ATOMIC_MOVE);
    }
    imports.remove(segment.number());
    presentBytes -= Objects.requireNonNullElse(present.remove(segment.number()), 0L);
    deleteWritten(segment.number());
    Disk.deleteTree(discarded);
  }

  /**
   * Call when a segment has just been sealed here. If the same segment was already imported, only
   * the import is kept. An import that has the same number but other contents is deleted.
   */
  void sealed(Segment segment) throws IOException {
    if (isImported(segment)) {
      deleteWritten(segment.number());
      return;
    }
    Import other = imports.remove(segment.number());
    if (other != null) {
      Disk.deleteTree(other.directory());
    }
    unsynced.add(writtenDirectory(segment.number()));
    notePresent(segment.number(), writtenDirectory(segment.number()));
  }

  void deleteWritten(long number) throws IOException {
    unsynced.remove(writtenDirectory(number));
    Disk.deleteTree(writtenDirectory(number));
  }

  List<Path> unsyncedThrough(long number) {
    Path last = writtenDirectory(number);
    return unsynced.stream().filter(directory -> directory.compareTo(last) <= 0).toList();
  }

  boolean isUnsynced(Path directory) {
    return unsynced.contains(directory);
  }

  void synced(List<Path> directories) {
    directories.forEach(unsynced::remove);
  }

  private void register(long number, Import copy) throws IOException {
    Import replaced = imports.put(number, copy);
    if (replaced != null) {
      Disk.deleteTree(replaced.directory());
    }
  }

  private static String padded(long number) {
    return String.format(Locale.ROOT, "%012d", number);
  }
}
