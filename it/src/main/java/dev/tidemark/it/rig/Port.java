package dev.tidemark.it.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A loopback TCP port that stays free while its node is down. It lies outside the ephemeral range,
 * so no outgoing connection takes it. The UDP port of the same number is held as a lock against
 * other rigs, which the kernel releases however this process ends.
 */
final class Port implements AutoCloseable {
  private static final Path EPHEMERAL = Path.of("/proc/sys/net/ipv4/ip_local_port_range");
  private static final InetAddress HOST = InetAddress.getLoopbackAddress();

  private final DatagramSocket lock;
  private final int number;

  private Port(DatagramSocket lock) {
    this.lock = lock;
    this.number = lock.getLocalPort();
  }

  static Port reserve() {
    int[] ephemeral = ephemeralRange();
    for (int attempt = 0; attempt < 10_000; attempt++) {
      int number = ThreadLocalRandom.current().nextInt(10_000, 65_536);
      if (number >= ephemeral[0] && number <= ephemeral[1]) {
        continue;
      }
      DatagramSocket lock = null;
      try {
        lock = new DatagramSocket(new InetSocketAddress(HOST, number));
        new ServerSocket(number, 1, HOST).close();
        return new Port(lock);
      } catch (IOException taken) {
        if (lock != null) {
          lock.close();
        }
      }
    }
    throw new IllegalStateException("no loopback port is free outside the ephemeral range");
  }

  private static int[] ephemeralRange() {
    if (!Files.isReadable(EPHEMERAL)) {
      return new int[] {32_768, 65_535}; // Covers the defaults of other kernels.
    }
    try {
      String[] ends = Files.readAllLines(EPHEMERAL).get(0).strip().split("\\s+", 2);
      return new int[] {Integer.parseInt(ends[0]), Integer.parseInt(ends[1])};
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  InetSocketAddress socketAddress() {
    return new InetSocketAddress(HOST, number);
  }

  String address() {
    return HOST.getHostAddress() + ":" + number;
  }

  @Override
  public void close() {
    lock.close();
  }
}
