package dev.tidemark.it.bench.measure;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * Processor time, of the servers and of the client apart. The servers are all the processes that
 * this JVM has started, and the client is this JVM.
 */
public record CpuUse(long serverNanos, long clientNanos) {
  private static final Duration WINDOW = Duration.ofMillis(300);
  private static final Duration LONGEST_SETTLING = Duration.ofSeconds(15);

  /** The share of one core below which the processes count as idle. */
  private static final double IDLE_SHARE = 0.15;

  /** Counts from when it is made. */
  static final class Meter {
    private final Map<Long, Long> serversAtStart = nanosOfServers();
    private final long clientAtStart = nanosOf(ProcessHandle.current());

    CpuUse read() {
      long servers = 0;
      for (Map.Entry<Long, Long> server : nanosOfServers().entrySet()) {
        servers +=
            Math.max(0, server.getValue() - serversAtStart.getOrDefault(server.getKey(), 0L));
      }
      return new CpuUse(servers, nanosOf(ProcessHandle.current()) - clientAtStart);
    }
  }

  /** Waits until the background work that a turn has left, such as merging files, has ended. */
  public static void awaitIdle() {
    long start = System.nanoTime();
    while (System.nanoTime() - start < LONGEST_SETTLING.toNanos()) {
      var meter = new Meter();
      LockSupport.parkNanos(WINDOW.toNanos());
      if (meter.read().serverNanos() < IDLE_SHARE * WINDOW.toNanos()) {
        return;
      }
    }
  }

  private static Map<Long, Long> nanosOfServers() {
    return ProcessHandle.current()
        .descendants()
        .collect(Collectors.toMap(ProcessHandle::pid, CpuUse::nanosOf));
  }

  /** All that one process has used so far. */
  public static long nanosOf(ProcessHandle process) {
    return process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
  }
}
