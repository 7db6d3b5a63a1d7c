package dev.tidemark.server.grpc;

import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.lang.reflect.Field;
import java.util.concurrent.TimeUnit;

/**
 * Closes the connection of a client that has been silent for 9 s, so that a standby has taken over
 * from a frozen consumer within 10 s. The client is pinged after 4 s, and has 5 s to answer.
 */
final class KeepAlive {
  private static final long PING_AFTER_NANOS = TimeUnit.SECONDS.toNanos(4);

  private KeepAlive() {}

  static NettyServerBuilder configure(NettyServerBuilder builder) {
    try {
      // keepAliveTime() raises anything below 10 s to 10 s, and nothing else sends pings.
      Field pingAfter = NettyServerBuilder.class.getDeclaredField("keepAliveTimeInNanos");
      pingAfter.setAccessible(true);
      pingAfter.setLong(builder, PING_AFTER_NANOS);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("gRPC has changed", e);
    }
    return builder
        .keepAliveTimeout(5, TimeUnit.SECONDS)
        .permitKeepAliveTime(4, TimeUnit.SECONDS)
        .permitKeepAliveWithoutCalls(true);
  }
}
