package dev.tidemark.projections;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/**
 * Random appends, limits and erasures, against a model that keeps each row as the list of its
 * events.
 */
class ErasurePropertyTest {
  private static final List<String> STREAMS = List.of("s-1", "s-2", "s-3", "s-4");
  private static final List<String> TAGS = List.of("ada", "bob", "eve");
  private static final List<String> KEYS = List.of("a", "b", "c", "d");
  private static final String NOTE = "$init: () => [], Noted(row, e) { row.push(e.data.n); }";
  private static final String COUNT_REDACTED = ", $redacted(row, e) { row.push(-e.position); }";

  /** A projection, and the keys that an event goes to in it. */
  private record Kind(
      String name, String source, boolean seesRedacted, Function<Fact, List<String>> keys) {}

  private static final List<Kind> KINDS =
      List.of(
          new Kind(
              "stream",
              "fromCategory('s').foreachStream().when({" + NOTE + COUNT_REDACTED + "})",
              true,
              fact -> List.of(fact.stream)),
          new Kind(
              "keys",
              "fromAll().partitionBy(e => e.data.keys).when({" + NOTE + "})",
              false,
              fact -> fact.keys),
          new Kind(
              "whole",
              "fromAll().when({" + NOTE + COUNT_REDACTED + "})",
              true,
              fact -> List.of("")));

  private static final class Fact {
    long position;
    String stream;
    String tag;
    List<String> keys;
    boolean hidden;
    boolean redacted;
  }

  private TestNode node;
  private final List<Fact> facts = new ArrayList<>();
  private final Map<String, Map<String, List<Long>>> rows = new HashMap<>();

  @Property(tries = 10, seed = "17", shrinking = ShrinkingMode.OFF)
  void anErasureCleansTheKeysThatItCanAndChangesNoOther(@ForAll long seed) throws IOException {
    Path dir = Files.createTempDirectory("tidemark-erasure");
    var random = new Random(seed);
    facts.clear();
    try (var started = new TestNode(dir)) {
      node = started;
      for (Kind kind : KINDS) {
        node.put(kind.name(), kind.source());
        rows.put(kind.name(), new TreeMap<>());
      }
      for (int step = 0; step < 60; step++) {
        step(random);
        for (Kind kind : KINDS) {
          var expected = new TreeMap<String, String>();
          rows.get(kind.name())
              .forEach((key, row) -> expected.put(key, row.toString().replace(" ", "")));
          assertThat(node.rows(kind.name())).as(kind.name()).isEqualTo(expected);
        }
      }
    } finally {
      Disk.deleteTree(dir);
    }
  }

  private void step(Random random) {
    int choice = random.nextInt(100);
    String stream = STREAMS.get(random.nextInt(STREAMS.size()));
    String tag = TAGS.get(random.nextInt(TAGS.size()));
    if (choice < 72) {
      append(stream, tag, KEYS.stream().filter(key -> random.nextInt(3) == 0).toList());
    } else if (choice < 75) {
      List<Fact> own = facts.stream().filter(fact -> fact.stream.equals(stream)).toList();
      node.append("$$" + stream, "$metadata", "{\"$tb\":" + own.size() / 2 + "}");
      own.subList(0, own.size() / 2).forEach(fact -> fact.hidden = true);
    } else if (choice < 92) {
      boolean byTag = random.nextBoolean();
      erase(byTag ? "" : stream, byTag ? tag : "", random.nextBoolean(), random.nextInt(8) > 0);
    } else if (choice < 97) {
      node.reclaim();
    } else {
      node.restart();
    }
  }

  private void append(String stream, String tag, List<String> keys) {
    var fact = new Fact();
    fact.position = node.log.head() + 1;
    fact.stream = stream;
    fact.tag = tag;
    fact.keys = keys;
    String data =
        "{\"n\":%d,\"keys\":%s}"
            .formatted(fact.position, keys.stream().map(key -> '"' + key + '"').toList());
    node.append(stream, TestNode.tagged(TestNode.event("Noted", data), tag));
    facts.add(fact);
    KINDS.forEach(kind -> fold(kind, fact, rows.get(kind.name())));
  }

  private static void fold(Kind kind, Fact fact, Map<String, List<Long>> into) {
    if (!fact.hidden && (!fact.redacted || kind.seesRedacted())) {
      for (String key : kind.keys().apply(fact)) {
        into.computeIfAbsent(key, first -> new ArrayList<>())
            .add(fact.redacted ? -fact.position : fact.position);
      }
    }
  }

  private Map<String, List<Long>> fromTheLog(Kind kind) {
    var built = new TreeMap<String, List<Long>>();
    facts.forEach(fact -> fold(kind, fact, built));
    return built;
  }

  private void erase(String stream, String tag, boolean keepFacts, boolean everywhere) {
    List<Fact> erased =
        facts.stream().filter(fact -> fact.stream.equals(stream) || fact.tag.equals(tag)).toList();
    if (erased.isEmpty()) {
      return;
    }
    Map<Kind, Map<String, List<Long>>> before =
        KINDS.stream().collect(Collectors.toMap(kind -> kind, this::fromTheLog));
    erased.forEach(fact -> fact.redacted |= keepFacts);
    erased.forEach(fact -> fact.hidden |= !keepFacts);
    node.erase(stream, tag, keepFacts, everywhere);
    node.awaitRepairs();
    for (Kind kind : everywhere ? KINDS : List.<Kind>of()) {
      clean(kind, erased, keepFacts, before.get(kind));
    }
  }

  /**
   * A row is made again if the log explained it, or if its stream has nothing but erased events
   * that no longer count.
   */
  private void clean(
      Kind kind, List<Fact> erased, boolean keepFacts, Map<String, List<Long>> before) {
    Map<String, List<Long>> stored = rows.get(kind.name());
    Map<String, List<Long>> after = fromTheLog(kind);
    for (String key :
        erased.stream().flatMap(fact -> kind.keys().apply(fact).stream()).distinct().toList()) {
      boolean allErased =
          !keepFacts
              && STREAMS.contains(key)
              && facts.stream().allMatch(fact -> !fact.stream.equals(key) || erased.contains(fact));
      if (allErased || Objects.equals(stored.get(key), before.get(key))) {
        stored.compute(key, (same, old) -> after.get(key));
      }
    }
    boolean holdsErased =
        stored.values().stream()
            .flatMap(List::stream)
            .anyMatch(n -> erased.stream().anyMatch(fact -> fact.position == n));
    if (holdsErased) {
      assertThat(node.entry(kind.name()).getUncleanedList())
          .as("the report of %s", kind.name())
          .anyMatch(left -> left.getThrough() == node.log.head());
    }
  }
}
