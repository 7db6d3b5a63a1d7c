package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.log.event.Event;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.projections.NaiveWindows.Result;
import dev.tidemark.projections.NaiveWindows.Sample;
import dev.tidemark.projections.js.ProjectionJson;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.WindowRule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;

/** Shuffled and late events, in batches of any size, against {@link NaiveWindows}. */
class WindowPropertyTest {
  private static final long FOR_EVER = 1_000_000;

  private Path dir;
  private TestNode node;
  private int tries;

  @BeforeProperty
  void startNode() throws IOException {
    dir = Files.createTempDirectory("windows");
    node = new TestNode(dir);
  }

  @AfterProperty
  void stopNode() throws IOException {
    node.close();
    try (Stream<Path> files = Files.walk(dir)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }

  @Property(tries = 100, seed = "5", shrinking = ShrinkingMode.OFF)
  void windowsMatchABatchComputation(
      @ForAll("kindsWithALength") WindowRule.Kind kind, @ForAll long seed) throws ScriptFailure {
    var random = new Random(seed);
    WindowRule rule = rule(kind, random);
    String name = "w" + tries++;
    node.put(name, source(name, rule));
    var naive = new NaiveWindows(rule, samples(random));

    for (Sample sample : naive.samples()) {
      node.append(
          name + "-" + (sample.isMarker() ? "marks" : sample.key()),
          TestNode.eventAt(
              sample.time(),
              sample.isMarker() ? "$watermark" : "Seen",
              Integer.toString(sample.number())));
      if (random.nextInt(6) == 0) {
        node.whenPassed(name, node.log.head()).join();
      }
    }

    long watermark = naive.watermarkBefore(naive.samples().size());
    Map<String, String> rows = node.rows(name);
    var shown = new ArrayList<Result>();
    for (String text : rows.values()) {
      JsonNode row = ProjectionJson.parse("a row", text);
      shown.add(result(row));
      assertThat(row.get("closed").asBoolean()).isEqualTo(result(row).end() <= watermark);
    }
    assertThat(shown)
        .containsExactlyInAnyOrderElementsOf(
            naive.windows().stream()
                .filter(window -> window.end() + rule.keep() > watermark)
                .toList());
    if (rule.keep() == FOR_EVER) {
      assertThat(node.projections.lateEvents(name)).isEqualTo(naive.lateEvents());
    }

    List<String> emitted = node.told("out." + name);
    node.change(Change.newBuilder().setReset(name));
    assertThat(node.rows(name)).isEqualTo(rows);
    assertThat(node.told("out." + name)).isEqualTo(emitted);

    node.append(name + "-marks", TestNode.eventAt(2 * FOR_EVER, "$watermark", "{}"));
    assertThat(node.rows(name)).isEmpty();
    assertThat(standingResults(name)).containsExactlyInAnyOrderElementsOf(naive.windows());
    node.change(Change.newBuilder().setDeletePropagator(name));
  }

  /** What a reader of the output has once it has dropped each result that another replaces. */
  private Collection<Result> standingResults(String name) throws ScriptFailure {
    var standing = new HashMap<String, Result>();
    for (Event event : node.read("out." + name)) {
      JsonNode data = ProjectionJson.parse("a result", new String(event.body().data(), UTF_8));
      assertThat(event.body().type())
          .isEqualTo(data.get("replaces").isEmpty() ? "WindowClosed" : "WindowRevised");
      data.get("replaces").forEach(id -> assertThat(standing.remove(id.asText())).isNotNull());
      standing.put(event.body().id().toString(), result(data));
    }
    return standing.values();
  }

  private static Result result(JsonNode window) {
    var numbers = new ArrayList<Integer>();
    window.get("state").forEach(number -> numbers.add(number.asInt()));
    return new Result(
        window.get("key").asText(),
        Instant.parse(window.get("start").asText()).toEpochMilli(),
        Instant.parse(window.get("end").asText()).toEpochMilli(),
        numbers);
  }

  @Provide
  Arbitrary<WindowRule.Kind> kindsWithALength() {
    return Arbitraries.of(WindowRule.Kind.class).filter(kind -> kind != WindowRule.Kind.CALENDAR);
  }

  private static WindowRule rule(WindowRule.Kind kind, Random random) {
    long size = 2L + random.nextInt(12);
    long lateness = random.nextBoolean() ? 0 : random.nextInt(40);
    // An expired session no longer stands in a straggler's way, which the model does not follow.
    boolean expires = kind != WindowRule.Kind.SESSION && random.nextInt(3) == 0;
    return new WindowRule(
        kind,
        size,
        kind == WindowRule.Kind.HOPPING ? 1 + random.nextInt((int) size) : size,
        random.nextInt(3) * 5L,
        lateness,
        expires ? lateness + random.nextInt(20) : FOR_EVER,
        0,
        0,
        null);
  }

  private static String source(String name, WindowRule rule) {
    return String.format(
        Locale.ROOT,
        """
        fromCategory('%s').partitionBy(e => e.streamId.split('-')[1])
          .window({ %s: '%dms', %s delay: '%dms', lateness: '%dms', keep: '%dms' })
          .when({ $init: () => [], Seen: (numbers, e) => [...numbers, e.data] })
          .outputTo('out.%s')
        """,
        name,
        rule.kind().name().toLowerCase(Locale.ROOT),
        rule.size(),
        rule.kind() == WindowRule.Kind.HOPPING ? "every: '" + rule.every() + "ms'," : "",
        rule.delay(),
        rule.lateness(),
        rule.keep(),
        name);
  }

  /** Time drifts forward from before the epoch, and a third of the events lag behind it. */
  private static List<Sample> samples(Random random) {
    var samples = new ArrayList<Sample>();
    long time = -30;
    for (int number = 0; number < 50; number++) {
      time += random.nextInt(6);
      String key = random.nextInt(25) == 0 ? "" : random.nextBoolean() ? "a" : "b";
      samples.add(
          new Sample(number, key, time - (random.nextInt(3) == 0 ? random.nextInt(45) : 0)));
    }
    return samples;
  }
}
