package dev.tidemark.it.faults;

import dev.tidemark.it.faults.history.AppendAnswer;
import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.FinalLog;
import dev.tidemark.it.faults.history.Handling;
import dev.tidemark.it.faults.history.Look;
import dev.tidemark.it.faults.history.ObservedAppend;
import dev.tidemark.it.faults.history.Request;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.history.Schema;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints the figures of a run. */
final class Summary {
  private final RunHistory history;
  private final PrintWriter out;

  Summary(RunHistory history, PrintWriter out) {
    this.history = history;
    this.out = out;
  }

  void printCluster(long snapshotInstalls, long mostMappings) {
    out.println();
    line("Run time", history.now() / 1000 + " s");
    counts("Faults", history.faults.stream().map(RunHistory.Injected::kind));
    line("  overlapping", history.overlappingFaults());
    counts("  in a member change", history.membershipCrashes.stream());
    line("Snapshot installs", snapshotInstalls);
    line("Most memory mappings", mostMappings);
    out.println();
  }

  void printLog(String name) {
    line("Log", name);
    counts("Appends", history.calls.stream().map(call -> call.answer().outcome()));
    counts("  rejected", reasons(AppendAnswer.Outcome.REJECTED));
    counts("  unsatisfied", reasons(AppendAnswer.Outcome.UNSATISFIED));
    counts(
        "Policy appends",
        history.calls.stream()
            .filter(
                call ->
                    call.answer().written()
                        && !call.request().policy().equals(Schema.Rule.NONE.policy))
            .map(ObservedAppend::request)
            .distinct()
            .map(Request::policy));
    line("Replayed", history.calls.stream().filter(call -> call.answer().replayed()).count());
    counts("Partial repeats", history.partialRepeats.stream().map(call -> call.answer().outcome()));
    counts("Reads checked", history.looks.stream().map(Look::source));
    line("  on named replicas", history.replicaReads.size());
    line("  under a max-age", history.oldestReads.size());
    counts("Reads that failed", history.failedLooks.stream());
    line(
        "Deliveries checked",
        history.feeds.stream().mapToLong(feed -> feed.entries().size()).sum());
    counts("Jobs handled", history.handlings.stream().map(Handling::result));
    counts("Parked and retried", history.parked.stream().map(RunHistory.Listed::propagator));
    line("SELECTs checked", history.selects.size());
    line("SQL rows checked", history.rows.size());
    line(
        "Events in the log",
        history.replicas.values().stream()
            .mapToInt(replica -> replica.log().size())
            .max()
            .orElse(0));
    List<Entry.Cause> causes =
        new FinalLog(history).entries.stream().map(Entry::cause).filter(Objects::nonNull).toList();
    line(
        "Derived events",
        causes.size()
            + ", by "
            + causes.stream().map(Entry.Cause::version).distinct().count()
            + " versions");
    line("Leader death to write", failovers());
    out.println();
  }

  private Stream<String> reasons(AppendAnswer.Outcome outcome) {
    return history.calls.stream()
        .map(ObservedAppend::answer)
        .filter(answer -> answer.outcome() == outcome)
        .map(AppendAnswer::reason);
  }

  /** Counts only deaths that overlap no other fault, and writes that were sent after them. */
  private String failovers() {
    long[] millis =
        history.faults.stream()
            .filter(fault -> !history.overlaps(fault))
            .map(RunHistory.Injected::start)
            .filter(history.leaderDeaths::contains)
            .flatMapToLong(
                death ->
                    history.calls.stream()
                        .filter(call -> call.start() > death && call.answer().written())
                        .mapToLong(call -> call.end() - death)
                        .min()
                        .stream())
            .sorted()
            .toArray();
    return millis.length == 0
        ? "no leader died alone"
        : "median %d ms, max %d ms, of %d"
            .formatted(millis[millis.length / 2], millis[millis.length - 1], millis.length);
  }

  private void counts(String title, Stream<?> things) {
    var counts = new TreeMap<String, Long>();
    things.forEach(
        thing ->
            counts.merge(
                thing.toString().toLowerCase(Locale.ROOT).replace('_', '-'), 1L, Long::sum));
    long total = counts.values().stream().mapToLong(Long::longValue).sum();
    line(
        title,
        total == 0
            ? "0"
            : counts.entrySet().stream()
                .map(count -> count.getKey() + " " + count.getValue())
                .collect(Collectors.joining(", ", total + ": ", "")));
  }

  private void line(String title, Object value) {
    out.printf("%-22s %s%n", title, value);
  }
}
