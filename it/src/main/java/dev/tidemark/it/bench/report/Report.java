package dev.tidemark.it.bench.report;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.measure.Series;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints each result as it comes: a row of a Markdown table, or a JSON object. */
public final class Report {
  public record Target(double ratio, boolean isCeiling) {
    public static Target atLeast(double ratio) {
      return new Target(ratio, false);
    }

    public static Target atMost(double ratio) {
      return new Target(ratio, true);
    }

    public boolean isMetBy(double measured) {
      return isCeiling ? measured <= ratio : measured >= ratio;
    }
  }

  /** One side of a comparison. Its runs, if it has any, give the latencies. */
  public record Side(Series figure, String unit, @Nullable Runs runs) {
    public static Side rate(Runs runs) {
      return new Side(runs.perSecond(), "/s", runs);
    }

    public static Side latency(Runs runs, double percentile) {
      return new Side(runs.millisAt(percentile), "ms", runs);
    }

    public static Side of(Series figure, String unit) {
      return new Side(figure, unit, null);
    }

    public static Side of(double figure, String unit) {
      return of(new Series(List.of(figure)), unit);
    }
  }

  private static final List<String> PERCENTILES = List.of("50", "99", "99.9");

  private final Consumer<String> out;
  private final boolean json;
  private final boolean headlineOnly;
  private final Set<BenchRow> wanted;

  public Report(boolean json, Set<BenchRow> wanted, Consumer<String> out) {
    this(json, wanted, false, out);
  }

  public Report(boolean json, Set<BenchRow> wanted, boolean headlineOnly, Consumer<String> out) {
    this.headlineOnly = headlineOnly;
    this.out = out;
    this.json = json;
    this.wanted = wanted;
    if (!json) {
      out.accept(
          "| Work | Tidemark | Against | Its figure | Ratio | Target | Met |\n|---|---|---|---|---|---|---|");
    }
  }

  public boolean wants(BenchRow... rows) {
    return Stream.of(rows).anyMatch(wanted::contains);
  }

  /** Whether to measure more of each part than its headline rows. */
  public boolean wantsDetail() {
    return !headlineOnly;
  }

  /** The ratio is the median of the rounds' own ratios. */
  public void compare(
      String work, Side ours, String against, Side theirs, @Nullable Target target) {
    Series ratio = ours.figure().with(theirs.figure(), (a, b) -> a / b);
    Boolean met = target == null ? null : target.isMetBy(ratio.median());
    if (json) {
      ObjectNode line =
          line(work, ours)
              .put("against", against)
              .put("ratio", ratio.median())
              .put("ratio_min", ratio.min())
              .put("ratio_max", ratio.max());
      if (target != null) {
        line.put("target", target.ratio())
            .put("target_is", target.isCeiling() ? "at most" : "at least")
            .put("met", met);
      }
      out.accept(line.set("peer", json(theirs)).toString());
    } else {
      row(
          work,
          text(ours),
          against,
          text(theirs),
          spread(ratio, "x"),
          target == null ? "" : (target.isCeiling() ? "at most " : "") + target.ratio() + "x",
          met == null ? "" : met ? "yes" : "**no**");
    }
  }

  public void note(String work, Side ours) {
    if (json) {
      out.accept(line(work, ours).toString());
    } else {
      row(work, text(ours), "", "", "", "", "");
    }
  }

  private static ObjectNode line(String work, Side ours) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("work", work)
        .putNull("ratio")
        .putNull("target")
        .putNull("met")
        .set("tidemark", json(ours));
  }

  private static ObjectNode json(Side side) {
    Series figure = side.figure();
    ObjectNode node =
        JsonNodeFactory.instance
            .objectNode()
            .put("median", figure.median())
            .put("min", figure.min())
            .put("max", figure.max())
            .put("unit", side.unit());
    Runs runs = side.runs();
    if (runs != null) {
      PERCENTILES.forEach(
          p ->
              node.put(
                  "p" + p.replace(".", "") + "_ms", runs.millisAt(Double.parseDouble(p)).median()));
      node.put("server_cpu_us", runs.serverMicros().median());
      node.put("client_cpu_us", runs.clientMicros().median());
    }
    return node;
  }

  private void row(String... cells) {
    out.accept("| " + String.join(" | ", cells) + " |");
  }

  private static String text(Side side) {
    String text =
        spread(side.figure(), side.unit().startsWith("/") ? side.unit() : " " + side.unit());
    Runs runs = side.runs();
    return runs == null
        ? text
        : PERCENTILES.stream()
                .map(p -> number(runs.millisAt(Double.parseDouble(p)).median()))
                .collect(Collectors.joining(" / ", text + "; ", " ms; "))
            + number(runs.serverMicros().median())
            + " + "
            + number(runs.clientMicros().median())
            + " µs";
  }

  private static String spread(Series figure, String unit) {
    return number(figure.median())
        + unit
        + (figure.rounds().size() == 1
            ? ""
            : " (" + number(figure.min()) + " to " + number(figure.max()) + ")");
  }

  private static String number(double value) {
    return String.format(
        Locale.ROOT, value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f", value);
  }

  /** A result counts only if the store holds what it acknowledged. */
  public static void check(boolean stored, String store) {
    if (!stored) {
      throw new IllegalStateException(store + " does not hold what it acknowledged");
    }
  }
}
