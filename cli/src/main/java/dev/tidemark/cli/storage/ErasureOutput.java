package dev.tidemark.cli.storage;

import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.node.json.EventJson;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Erasure;
import java.util.List;

/** How an erasure's record is shown. */
final class ErasureOutput {
  private ErasureOutput() {}

  /**
   * One that reaches everywhere is over only when its record has ended, since more may turn up
   * until then.
   */
  static boolean isPending(Erasure erasure) {
    return !erasure.hasFinishTime()
        && (erasure.getEverywhere() || !nodes(erasure, false).isEmpty());
  }

  static String outcome(Erasure erasure) {
    if (isPending(erasure)) {
      return "pending";
    }
    boolean left =
        erasure.getPropagatorsList().stream()
            .anyMatch(reader -> reader.getState() == Erasure.Reader.State.NOT_CLEANED);
    return erasure.getEverywhere() && left ? "incomplete" : "erased";
  }

  static String subject(Erasure erasure) {
    return erasure.getStream().isEmpty()
        ? "tag " + erasure.getTagHash()
        : '"' + erasure.getStream() + '"';
  }

  private static List<String> nodes(Erasure erasure, boolean done) {
    return erasure.getNodesList().stream()
        .filter(node -> node.getDone() == done)
        .map(Erasure.Node::getId)
        .sorted()
        .toList();
  }

  static JsonObject json(Erasure erasure) {
    var json =
        new JsonObject()
            .put("outcome", outcome(erasure))
            .put("position", erasure.getPosition())
            .put("done", nodes(erasure, true))
            .put("pending", nodes(erasure, false))
            .put("not_reached", erasure.getNotReachedList());
    if (!erasure.hasTime()) {
      return json;
    }
    return json.put("time", EventJson.iso(erasure.getTime()))
        .putOrNull("user", erasure.getUser())
        .putOrNull("stream", erasure.getStream())
        .putOrNull("tag_hash", erasure.getTagHash())
        .put("keep_facts", erasure.getKeepFacts())
        .put("everywhere", erasure.getEverywhere())
        .put("events", erasure.getEvents())
        .put("streams", erasure.getStreams())
        .put("further_events", erasure.getFurtherEvents())
        .put("finish_time", erasure.hasFinishTime() ? EventJson.iso(erasure.getFinishTime()) : null)
        .put(
            "propagators", erasure.getPropagatorsList().stream().map(ErasureOutput::json).toList());
  }

  private static JsonObject json(Erasure.Reader reader) {
    return new JsonObject()
        .put("name", reader.getName())
        .put("state", Formats.of(reader.getState()))
        .putOrNull("detail", reader.getDetail());
  }

  static void print(Terminal terminal, Erasure erasure, String subject) {
    if (erasure.hasTime()) {
      terminal.print(
          "erasure %d covers %s in %s%s"
              .formatted(
                  erasure.getPosition(),
                  count(erasure.getEvents(), "event"),
                  count(erasure.getStreams(), "stream"),
                  erasure.getFurtherEvents() == 0
                      ? ""
                      : ", and " + count(erasure.getFurtherEvents(), "emitted or spooled event")));
    }
    for (Erasure.Reader reader : erasure.getPropagatorsList()) {
      String state = Formats.of(reader.getState()).replaceAll("[-_]", " ");
      terminal.print(
          "  "
              + reader.getName()
              + ": "
              + state
              + (reader.getDetail().isEmpty() ? "" : "; " + reader.getDetail()));
    }
    terminal.print(subject + " " + verdict(erasure) + ". Not reached:");
    erasure.getNotReachedList().forEach(place -> terminal.print("  " + place));
  }

  private static String verdict(Erasure erasure) {
    List<String> behind = nodes(erasure, false);
    String shown = erasure.getKeepFacts() ? "is redacted" : "is hidden";
    if (isPending(erasure)) {
      return behind.isEmpty()
          ? shown + ", and what was derived from it is still being erased"
          : shown
              + ", but not erased yet on "
              + String.join(", ", behind)
              + ", which will do it once able";
    }
    return outcome(erasure).equals("erased")
        ? "is erased on every node"
        : "is erased from the log on every node, but not from every projection";
  }

  private static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
