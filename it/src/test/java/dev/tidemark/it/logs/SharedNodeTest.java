package dev.tidemark.it.logs;

import static dev.tidemark.it.fixture.Fixtures.note;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.util.Durations;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.fixture.StoredFiles;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.AwaitRequest;
import dev.tidemark.v1.PoliciesGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Many logs on one node with the default heap. */
@Tag("long")
@Tag("busy")
class SharedNodeTest {
  @RegisterExtension final Rigs rigs = new Rigs();

  /** Without a bound on their caches together, these logs would keep more than the heap. */
  @Test
  void aHundredLogsThatHaveBeenBusyFitTheHeapAndOutlastACrash() {
    NodeProcess node = rigs.start(Rig.of(1)).leader();
    TidemarkClient client = node.client();
    List<String> names = IntStream.range(0, 100).mapToObj(i -> "log" + i).toList();
    names.parallelStream().forEach(client.admin()::createLog);

    for (String name : names) {
      for (int i = 0; i < 6; i++) {
        client.log(name).append(StoredFiles.marked("s", name, 900_000));
      }
    }
    node.kill().start();

    for (String name : names) {
      assertThat(node.client().log(name).append(note("s")).getPosition()).isEqualTo(7);
    }
  }

  @Test
  void aLogWhoseCallsHaveFilledItsShareLeavesAnotherServing() {
    NodeProcess node = rigs.start(Rig.of(1).javaOptions(Rig.QUICK_START + " -Xmx256m")).leader();
    node.client().admin().createLog("flooded");
    node.client().admin().createLog("calm");
    TidemarkClient flooded = node.client().log("flooded");
    String policy =
        Fixtures.put(
            flooded,
            Fixtures.allOf(Fixtures.subscription(flooded, "s"))
                .setTimeout(Durations.fromSeconds(60)));
    flooded.append(note("s"));
    var headers = new Metadata();
    headers.put(Metadata.Key.of("tidemark-log", Metadata.ASCII_STRING_MARSHALLER), "flooded");
    var refused = new AtomicInteger();
    var channels = new ArrayList<ManagedChannel>();
    try {
      // Each connection has a limit too, so the flood comes over many.
      await()
          .until(
              () -> {
                ManagedChannel channel =
                    Grpc.newChannelBuilder(node.address(), InsecureChannelCredentials.create())
                        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                        .build();
                channels.add(channel);
                for (int i = 0; i < 500; i++) {
                  var wait =
                      PoliciesGrpc.newFutureStub(channel)
                          .await(
                              AwaitRequest.newBuilder().setPolicy(policy).setPosition(1).build());
                  wait.addListener(refused::incrementAndGet, Runnable::run);
                }
                return refused.get() > 2000;
              });

      TidemarkClient calm = node.client().log("calm");
      String counter = Fixtures.counter(calm, "s");
      calm.append(note("s").withPolicy(Fixtures.put(calm, Fixtures.allOf(counter))));
      assertThat(calm.state(counter, "s")).contains(Fixtures.counted(1));
      assertThat(node.client().append(note("s")).getPosition()).isEqualTo(1);
    } finally {
      channels.forEach(ManagedChannel::shutdownNow);
    }
  }
}
