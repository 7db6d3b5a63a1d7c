package dev.tidemark.server.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.lang.reflect.Field;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class KeepAliveTest {
  /** gRPC corrects these settings without a word, so this looks at what the built server has. */
  @Test
  void aSilentClientIsDroppedWithinTheDocumentedTenSeconds() throws ReflectiveOperationException {
    Server server = KeepAlive.configure(NettyServerBuilder.forPort(0)).build();
    Object transport = field(server, "transportServer");

    long untilPing = (long) field(transport, "keepAliveTimeInNanos");
    long untilDrop = (long) field(transport, "keepAliveTimeoutInNanos");

    assertThat(Duration.ofNanos(untilPing).plusNanos(untilDrop)).isEqualTo(Duration.ofSeconds(9));
  }

  private static Object field(Object owner, String name) throws ReflectiveOperationException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }
}
