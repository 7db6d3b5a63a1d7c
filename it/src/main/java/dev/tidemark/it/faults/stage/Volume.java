package dev.tidemark.it.faults.stage;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * A node's own ext4 file system, in an image on a loop device. What is written to it but not synced
 * is only in the kernel's cache, so a power cut really loses it.
 */
public final class Volume implements AutoCloseable {
  private static final int PAGE = 4096;
  private static final int FILL_ATTEMPTS = 10;
  private static final long FILL_SLACK_BYTES = 1 << 20;

  /** EXT4_IOC_SHUTDOWN, and only ever on the root of a mount: it would stop any other disk too. */
  private static final String SHUT_DOWN =
      """
      open(my $root, '<', $ARGV[0]) or die "$ARGV[0]: $!";
      (stat $root)[0] != (stat "$ARGV[0]/..")[0] or die "$ARGV[0] is not mounted";
      my $flags = pack('L', $ARGV[1]);
      ioctl($root, 0x8004587d, $flags) or die "shutdown: $!";
      """;

  private static final String KEEP_JOURNAL = "1";
  private static final String KEEP_NOTHING = "2";

  private final Path image;
  private final Path root;
  private boolean mounted;

  public Volume(Path root, long bytes) throws IOException {
    this.root = Files.createDirectory(root);
    image = Path.of(root + ".img");
    try (var file = new RandomAccessFile(image.toFile(), "rw")) {
      file.setLength(bytes);
    }
    run("mkfs.ext4", "-q", "-m0", "-b" + PAGE, "-Elazy_itable_init=1,lazy_journal_init=1", image);
    mount();
  }

  public Path data() {
    return root.resolve("data");
  }

  /** The options turn off what ext4 does for programs that forget to sync. */
  private void mount() throws IOException {
    run("mount", "-o", "loop,commit=600,noauto_da_alloc,noinit_itable", image, root);
    mounted = true;
  }

  private void unmount() throws IOException {
    run("umount", root);
    mounted = false;
  }

  /** Loses all that was not synced. The node must be dead. */
  public synchronized void cutPower() throws IOException {
    shutDown(KEEP_NOTHING);
  }

  /** Keeps the metadata and a random choice of the unsynced pages. The node must be dead. */
  public synchronized void cutPowerTearing(Random random) throws IOException {
    List<File> newest;
    try (Stream<Path> files = Files.walk(data())) {
      newest =
          files
              .filter(Files::isRegularFile)
              .map(Path::toFile)
              .sorted(Comparator.comparingLong(File::lastModified).reversed())
              .limit(8)
              .toList();
    }
    for (File file : newest) {
      // A direct read makes the kernel write back the pages that it covers.
      long pages = Math.min(file.length() / PAGE + 1, 128);
      for (int run = 0; run < 3; run++) {
        run(
            "dd",
            "if=" + file,
            "of=/dev/null",
            "iflag=direct",
            "bs=" + PAGE,
            "skip=" + random.nextLong(pages),
            "count=" + (1 + random.nextLong(pages / 4 + 1)));
      }
    }
    shutDown(KEEP_JOURNAL);
  }

  private void shutDown(String flags) throws IOException {
    run("perl", "-e", SHUT_DOWN, root, flags);
    unmount();
    mount();
  }

  /** Takes all the space but this much. The ballast is never written, so the image stays sparse. */
  public synchronized void fill(long spareBytes) throws IOException {
    if (!mounted) {
      throw new IOException(root + " is not mounted");
    }
    Path ballast = Files.createFile(root.resolve("ballast"));
    // The node takes and frees space meanwhile, so an attempt can fail or fall short.
    for (int attempt = 1; ; attempt++) {
      long excess = Files.getFileStore(root).getUsableSpace() - spareBytes;
      if (excess <= 0 || (attempt > 1 && excess < FILL_SLACK_BYTES)) {
        return;
      }
      try {
        run("fallocate", "-o", Files.size(ballast), "-l", excess, ballast);
      } catch (IOException e) {
        if (attempt >= FILL_ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  public synchronized void free() throws IOException {
    Files.delete(root.resolve("ballast"));
    // Otherwise a power cut that follows would bring the ballast back for good.
    run("sync", root);
  }

  /** Copies the data to where it outlasts the mount. */
  public synchronized void copyTo(Path target) throws IOException {
    if (Files.exists(data())) {
      run("cp", "-a", data(), target);
    }
  }

  @Override
  public synchronized void close() throws IOException {
    if (mounted) {
      run("umount", "--lazy", root);
      mounted = false;
    }
    Files.deleteIfExists(root);
    Files.deleteIfExists(image);
  }

  private static void run(Object... words) throws IOException {
    List<String> command = Stream.of(words).map(String::valueOf).toList();
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(String.join(" ", command) + " failed: " + output.strip());
    }
  }
}
