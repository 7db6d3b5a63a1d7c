package dev.tidemark.it.bench;

import dev.tidemark.app.Tidemark;
import dev.tidemark.cli.bench.Workload;
import dev.tidemark.client.Append;
import dev.tidemark.client.EventReader;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.ShortStreams;
import dev.tidemark.it.bench.report.Report;

/** Commands on Tidemark. Each one checks that it has seen every event of its stream. */
final class CommandWorkload {
  private final TidemarkClient client;
  private final ShortStreams streams = new ShortStreams();

  /** The category of its streams, and the name of its projection and its policy. */
  private final String name = streams.prefix().replace("-", "");

  CommandWorkload(TidemarkClient client) {
    this.client = client;
    ShopWorkload.putTotals(client, name);
    ShopWorkload.putPolicy(client, name);
  }

  void threeCalls(int unusedThread) {
    streams.withNext(
        stream -> {
          long bytes = LargeLog.dataBytes(client.read(Read.stream(stream.name())));
          Report.check(bytes == (long) stream.length() * Workload.EVENT_BYTES, "Tidemark");
          client.append(appendTo(stream));
          checkRow(stream, client.state(name, stream.name()).orElse(""));
        });
  }

  /** The caller knows the stream's state, and the row comes with the receipt. */
  void oneCall(int unusedThread) {
    streams.withNext(
        stream ->
            checkRow(
                stream, client.append(appendTo(stream).returning(name)).getRows(0).getState()));
  }

  /** It takes over the streams, so nothing else may write to them. */
  DeciderWorkload asDecider(Tidemark tidemark) {
    return new DeciderWorkload(tidemark, streams, name);
  }

  private Append appendTo(ShortStreams.Open stream) {
    return Append.to(
            stream.name(),
            stream.length() == 0 ? Expect.none() : Expect.revision(stream.length() - 1L),
            NewEvent.json(Workload.EVENT_TYPE, stream.nextData()))
        .withPolicy(name);
  }

  private static void checkRow(ShortStreams.Open stream, String row) {
    Report.check(row.startsWith("{\"n\":" + (stream.length() + 1) + ","), "the projection");
  }

  /** Counts the stored events, and removes the projection. */
  void checkAndDrop() {
    try (EventReader last = client.scan(Read.stream("$ce-" + name).backwards().withLimit(1))) {
      Report.check(last.iterator().next().getRevision() + 1 == streams.acknowledged(), "Tidemark");
    }
    client.admin().deletePolicy(name);
    client.admin().deletePropagator(name);
  }
}
