package dev.tidemark.projections;

import dev.tidemark.projections.js.WindowRule;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Works windows out from the whole list of events, with no state kept between them. */
record NaiveWindows(WindowRule rule, List<Sample> samples) {
  /** An event, or a marker if it has no key. Its number is its place in the log. */
  record Sample(int number, String key, long time) {
    boolean isMarker() {
      return key.isEmpty();
    }
  }

  /** A window, and the numbers of its events in the order of the log. */
  record Result(String key, long start, long end, List<Integer> numbers) {}

  long watermarkBefore(int number) {
    return samples.subList(0, number).stream()
        .mapToLong(sample -> sample.time() - (sample.isMarker() ? 0 : rule.delay()))
        .max()
        .orElse(Long.MIN_VALUE / 2);
  }

  private boolean inTime(Sample event, long end) {
    return end + rule.lateness() > watermarkBefore(event.number());
  }

  private List<Sample> events() {
    return samples.stream().filter(sample -> !sample.isMarker()).toList();
  }

  List<Result> windows() {
    if (rule.kind() == WindowRule.Kind.SESSION) {
      return sessions(acceptedBySessions());
    }
    return events().stream()
        .flatMap(
            event -> startsOpenedBy(event).stream().map(start -> Map.entry(event.key(), start)))
        .distinct()
        .map(window -> fill(window.getKey(), window.getValue()))
        .filter(window -> !window.numbers().isEmpty())
        .toList();
  }

  private List<Long> startsOpenedBy(Sample event) {
    if (rule.kind() == WindowRule.Kind.SLIDING) {
      return inTime(event, event.time() + rule.size()) ? List.of(event.time()) : List.of();
    }
    return LongStream.rangeClosed(event.time() - rule.size() + 1, event.time())
        .filter(start -> start % rule.every() == 0)
        .boxed()
        .toList();
  }

  private Result fill(String key, long start) {
    long end = start + rule.size();
    return new Result(
        key,
        start,
        end,
        events().stream()
            .filter(
                event ->
                    event.key().equals(key)
                        && event.time() >= start
                        && event.time() < end
                        && inTime(event, end))
            .map(Sample::number)
            .toList());
  }

  /** An event must not touch a session that is final, nor make one that would be. */
  private List<Sample> acceptedBySessions() {
    var accepted = new ArrayList<Sample>();
    for (Sample event : events()) {
      long end =
          sessions(accepted).stream()
              .filter(
                  session ->
                      session.key().equals(event.key())
                          && session.start() < event.time() + rule.size()
                          && session.end() > event.time())
              .mapToLong(Result::end)
              .min()
              .orElse(event.time() + rule.size());
      if (inTime(event, end)) {
        accepted.add(event);
      }
    }
    return accepted;
  }

  private List<Result> sessions(List<Sample> events) {
    var groups = new ArrayList<List<Sample>>();
    Sample last = null;
    for (Sample event :
        events.stream()
            .sorted(Comparator.comparing(Sample::key).thenComparingLong(Sample::time))
            .toList()) {
      if (last == null
          || !last.key().equals(event.key())
          || event.time() - last.time() >= rule.size()) {
        groups.add(new ArrayList<>());
      }
      groups.get(groups.size() - 1).add(event);
      last = event;
    }
    return groups.stream()
        .map(
            group ->
                new Result(
                    group.get(0).key(),
                    group.get(0).time(),
                    group.get(group.size() - 1).time() + rule.size(),
                    group.stream().map(Sample::number).sorted().toList()))
        .toList();
  }

  /** Events that are missing from a window that covers their time, or are in none. */
  long lateEvents() {
    List<Result> windows = windows();
    return events().stream()
        .filter(
            event ->
                switch (rule.kind()) {
                  case TUMBLING, HOPPING ->
                      startsOpenedBy(event).stream()
                          .anyMatch(start -> !inTime(event, start + rule.size()));
                  case CALENDAR ->
                      throw new IllegalArgumentException("periods have a test of their own");
                  case SLIDING, SESSION ->
                      windows.stream()
                              .noneMatch(window -> window.numbers().contains(event.number()))
                          || (rule.kind() == WindowRule.Kind.SLIDING
                              && windows.stream()
                                  .anyMatch(
                                      window ->
                                          window.key().equals(event.key())
                                              && window.start() <= event.time()
                                              && event.time() < window.end()
                                              && !window.numbers().contains(event.number())));
                })
        .count();
  }
}
