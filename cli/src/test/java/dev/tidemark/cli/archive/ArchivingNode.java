package dev.tidemark.cli.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.awaitility.Awaitility.await;

import com.github.luben.zstd.ZstdInputStream;
import dev.tidemark.cli.OneNode;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.node.archive.ArchiveSettings;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.server.NodeConfig;
import dev.tidemark.server.ServerNode;
import dev.tidemark.server.security.Security;
import dev.tidemark.v1.NodeStorage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A real node in this process, with small segments, over any number of starts. */
final class ArchivingNode implements AutoCloseable {
  final String id;
  final Path data;
  final Path archive;
  GatedStore store;
  long keepLocal;
  int segmentBytes = 32 << 10;
  TidemarkClient client;
  private final Map<String, InetSocketAddress> peers;
  private ServerNode node;

  ArchivingNode(String id, Path data, Path archive, Map<String, InetSocketAddress> peers) {
    this.id = id;
    this.data = data;
    this.archive = archive;
    this.peers = peers;
    store = new GatedStore(archive);
  }

  ClusterConfig config() {
    return new ClusterConfig(data, id, peers.get(id), peers, false, false, segmentBytes, 0, null);
  }

  ArchivingNode start() {
    var any = InetSocketAddress.createUnresolved("127.0.0.1", 0);
    node =
        ServerNode.start(
            new NodeConfig(
                config(),
                any,
                null,
                any,
                new AllowList(List.of()),
                SweepSettings.DEFAULT,
                SpoolSettings.DEFAULT,
                Security.NONE,
                Duration.ZERO,
                store == null ? null : new ArchiveSettings(store, keepLocal)),
            Throwable::printStackTrace);
    client =
        TidemarkClient.builder(Addresses.format(node.address()))
            .deadline(Duration.ofMinutes(1))
            .pinned()
            .build();
    return this;
  }

  ArchivingNode stop() {
    if (node != null) {
      client.close();
      node.close();
      node = null;
    }
    return this;
  }

  OneNode.Result run(String command) {
    return OneNode.run(
        node == null ? Map.of() : Map.of("TIDEMARK_SERVER", Addresses.format(node.address())),
        new byte[0],
        command);
  }

  HttpResponse<String> get(String path) throws IOException, InterruptedException {
    var url = URI.create("http://" + Addresses.format(node.httpAddress()) + path);
    return HttpClient.newHttpClient()
        .send(HttpRequest.newBuilder(url).build(), HttpResponse.BodyHandlers.ofString());
  }

  NodeStorage storage() {
    return client.retention().storage().getNodesList().stream()
        .filter(each -> each.getId().equals(id))
        .findAny()
        .orElseThrow();
  }

  /** Appends so many events of about a kilobyte, in tens, and returns their data. */
  List<String> fill(String stream, String text, int events) {
    List<String> data =
        IntStream.range(0, events)
            .mapToObj(i -> "\"" + text + i + " ".repeat(1000) + "\"")
            .toList();
    for (int i = 0; i < events; i += 10) {
      client.append(
          Append.to(
              stream,
              Expect.any(),
              data.subList(i, i + 10).stream()
                  .map(each -> NewEvent.json("Noted", each).withTags(stream))
                  .toList()));
    }
    return data;
  }

  List<String> read(Read read) {
    return client.read(read).stream().map(event -> event.getData().toStringUtf8()).toList();
  }

  /** Seals the log, and returns its head. */
  long seal() {
    long head = client.admin().status().getHead();
    client.admin().takeSnapshot();
    return head;
  }

  void awaitDropped(long position) {
    await()
        .until(
            () ->
                storage().getArchive().getDroppedThrough() >= position
                    && storage().getArchive().getLocalBytes() == 0);
  }

  /** The objects of segments, of all logs. */
  List<Path> objects() throws IOException {
    try (Stream<Path> files = Files.walk(archive)) {
      return files
          .filter(file -> file.getFileName().toString().matches("\\d{12}-.*"))
          .sorted()
          .toList();
    }
  }

  /** All that the archive holds, decompressed. */
  String archivedText() throws IOException {
    var text = new StringBuilder();
    for (Path object : objects()) {
      byte[] bytes = Files.readAllBytes(object);
      int table = 72 + 20 * ByteBuffer.wrap(bytes).getInt(bytes.length - 16);
      try (var blocks =
          new ZstdInputStream(new ByteArrayInputStream(bytes, 0, bytes.length - table))) {
        text.append(new String(blocks.readAllBytes(), ISO_8859_1));
      }
    }
    return text.toString();
  }

  @Override
  public void close() {
    if (store != null) {
      store.reads.complete(true);
      store.writes.complete(true);
    }
    stop();
  }
}
