package dev.tidemark.it.faults;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Checks a history against the guarantee that its class is named for. */
interface Checker {
  List<Checker> ALL =
      List.of(
          new Durable(),
          new Atomic(),
          new Once(),
          new Fresh(),
          new Truthful(),
          new Gapless(),
          new Isolated(),
          new Deterministic(),
          new Derived(),
          new Sql());

  void check(History history, FinalLog log, Consumer<String> violation);

  /** Each guarantee's violations. */
  static Map<String, List<String>> checkAll(History history) {
    var log = new FinalLog(history);
    var verdicts = new LinkedHashMap<String, List<String>>();
    for (Checker checker : ALL) {
      var violations = new ArrayList<String>();
      checker.check(history, log, violations::add);
      verdicts.put(checker.getClass().getSimpleName(), violations);
    }
    return verdicts;
  }
}
