package dev.tidemark.it.bench;

import java.util.Collections;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;

/** One figure from each round. */
record Series(List<Double> rounds) {
  double median() {
    List<Double> sorted = rounds.stream().sorted().toList();
    return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
  }

  double min() {
    return Collections.min(rounds);
  }

  double max() {
    return Collections.max(rounds);
  }

  /** Combines the figures that were taken in the same round. */
  Series with(Series other, DoubleBinaryOperator operator) {
    return new Series(
        IntStream.range(0, rounds.size())
            .mapToObj(i -> operator.applyAsDouble(rounds.get(i), other.rounds.get(i)))
            .toList());
  }
}
