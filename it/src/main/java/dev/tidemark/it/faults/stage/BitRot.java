package dev.tidemark.it.faults.stage;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/** Flips single bits in a data directory, laid out as docs/storage.md says. */
public final class BitRot {
  /** Where a bit was flipped. For a record, {@code position} is its event's. */
  public record Flip(Path file, long offset, long position) {}

  private BitRot() {}

  public static List<File> segments(Path data) {
    File[] all = data.resolve("log/segments").toFile().listFiles();
    return all == null ? List.of() : Stream.of(all).sorted().toList();
  }

  public static boolean isPartial(File segment) {
    return segment.getName().startsWith("partial-");
  }

  /** Damages a record of a sealed segment, if there is one. The node may be running. */
  public static Optional<Flip> inSealedSegment(Path data, Random random) throws IOException {
    List<File> sealed =
        segments(data).stream()
            .filter(
                segment ->
                    !isPartial(segment) && new File(segment, "offsets").length() > Integer.BYTES)
            .toList();
    if (sealed.isEmpty()) {
      return Optional.empty();
    }
    Path segment = sealed.get(random.nextInt(sealed.size())).toPath();
    var offsets = ByteBuffer.wrap(Files.readAllBytes(segment.resolve("offsets"))).asIntBuffer();
    long record = offsets.get(1 + random.nextInt(offsets.limit() - 1));
    Path queue = segment.resolve("19700101F.cq4");
    try (var file = new RandomAccessFile(queue.toFile(), "rw")) {
      file.seek(record + Integer.BYTES);
      int length = file.readInt();
      file.readByte();
      long position = file.readLong();
      long offset = record + random.nextInt(length);
      flip(file, offset, random);
      return Optional.of(new Flip(queue, offset, position));
    }
  }

  /** Damages the written part of one of the Raft log's files. The node must be dead. */
  public static Optional<Flip> inRaftLog(Path data, Random random) throws IOException {
    List<Path> files;
    try (Stream<Path> all = Files.walk(data.resolve("raft"))) {
      files =
          all.filter(file -> file.getFileName().toString().startsWith("log_")).sorted().toList();
    }
    if (files.isEmpty()) {
      return Optional.empty();
    }
    Path chosen = files.get(random.nextBoolean() ? files.size() - 1 : random.nextInt(files.size()));
    byte[] bytes = Files.readAllBytes(chosen);
    int written = bytes.length;
    while (written > 0 && bytes[written - 1] == 0) {
      written--;
    }
    if (written == 0) {
      return Optional.empty();
    }
    // Damage to the last entry looks like a tear.
    int offset = random.nextInt(3) == 0 ? written - 1 : random.nextInt(written);
    try (var file = new RandomAccessFile(chosen.toFile(), "rw")) {
      flip(file, offset, random);
    }
    return Optional.of(new Flip(chosen, offset, 0));
  }

  private static void flip(RandomAccessFile file, long offset, Random random) throws IOException {
    file.seek(offset);
    int sound = file.readUnsignedByte();
    file.seek(offset);
    file.write(sound ^ (1 << random.nextInt(8)));
    file.getFD().sync();
  }
}
