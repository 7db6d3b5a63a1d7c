package dev.tidemark.it.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.app.Tidemark;
import dev.tidemark.app.decider.Boundary;
import dev.tidemark.app.decider.Decider;
import dev.tidemark.app.decider.Decision;
import dev.tidemark.app.decider.Result;
import dev.tidemark.app.event.EventType;
import dev.tidemark.app.query.Rows;
import dev.tidemark.cli.bench.Workload;
import dev.tidemark.it.bench.measure.ShortStreams;
import dev.tidemark.it.bench.report.Report;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** The command of {@link CommandWorkload#oneCall}, made by a decider with typed events and rows. */
final class DeciderWorkload {
  @EventType(Workload.EVENT_TYPE)
  record ItemAdded(String sku, int quantity, int cents, String note) {}

  record AddItem(String cart, ItemAdded item) {}

  record Totals(int n, long cents) {}

  /** Its state is the number of items. */
  static final class Cart implements Decider<AddItem, Integer, ItemAdded> {
    @Override
    public Boundary boundary(AddItem command) {
      return Boundary.stream(command.cart());
    }

    @Override
    public Integer initialState() {
      return 0;
    }

    @Override
    public Integer evolve(Integer items, ItemAdded event) {
      return items + 1;
    }

    @Override
    public Decision<ItemAdded> decide(AddItem command, Integer items) {
      return Decision.of(command.item());
    }
  }

  private final List<ItemAdded> items = new ArrayList<>();
  private final ShortStreams streams;
  private final Rows<Totals> totals;
  private final dev.tidemark.app.decider.Commands<AddItem, Integer> carts;

  /** {@code name} is that of the projection and of the policy. */
  DeciderWorkload(Tidemark tidemark, ShortStreams streams, String name) {
    this.streams = streams;
    totals = Rows.of(tidemark, name, Totals.class);
    carts =
        dev.tidemark.app.decider.Commands.of(tidemark, new Cart())
            .withPolicy(name)
            .returning(totals);
    var json = new ObjectMapper();
    try {
      for (int i = 0; i < 4096; i++) {
        items.add(json.readValue(Workload.dataOf("", i), ItemAdded.class));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void execute(int unusedThread) {
    streams.withNext(
        stream -> {
          ItemAdded item = items.get(ThreadLocalRandom.current().nextInt(items.size()));
          Result<Integer> result = carts.execute(new AddItem(stream.name(), item));
          int length = stream.length() + 1;
          Report.check(
              result.state() == length
                  && result.row(totals, stream.name()).orElseThrow().n() == length,
              "the decider");
        });
  }
}
