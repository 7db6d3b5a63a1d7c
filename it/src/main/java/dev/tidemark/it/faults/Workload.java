package dev.tidemark.it.faults;

import dev.tidemark.client.Append;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;

/** Makes appends of every kind at a steady pace, on a thread of its own. */
final class Workload implements AutoCloseable {
  private static final int ACCOUNTS = 200;
  private static final int CONTESTS = 20;
  private static final int MAX_UNANSWERED = 4000;
  private static final int REMEMBERED = 2000;
  private static final long TICK_MILLIS = 10;

  private record Sent(Request request, Append append) {}

  private final Appender appender;
  private final History history;
  private final Random random;
  private final int rate;
  private final Thread thread = new Thread(this::run, "workload");

  /** The last revision that each stream is known to have reached. */
  private final Map<String, Long> revisions = new ConcurrentHashMap<>();

  /** Written appends of all ages, so that repeats cross restarts, snapshots and failovers. */
  private final List<Sent> written = Collections.synchronizedList(new ArrayList<>());

  private final Queue<Sent> unknown = new ConcurrentLinkedQueue<>();
  private volatile boolean stopped;
  private long sent;

  Workload(Appender appender, History history, Random random, int rate) {
    this.appender = appender;
    this.history = history;
    this.random = random;
    this.rate = rate;
  }

  void start() {
    thread.setDaemon(true);
    thread.setUncaughtExceptionHandler((dead, e) -> history.breakdowns.add("the workload: " + e));
    thread.start();
  }

  private void run() {
    long start = history.now();
    while (!stopped) {
      long due = (history.now() - start) * rate / 1000;
      // What a stall has cost is not made up in a burst.
      sent = Math.max(sent, due - rate);
      while (sent < due && appender.unanswered() < MAX_UNANSWERED) {
        step();
      }
      Wait.millis(TICK_MILLIS);
    }
  }

  private void step() {
    Sent inDoubt = unknown.poll();
    int dice = random.nextInt(100);
    if (inDoubt != null) {
      send(inDoubt);
    } else if (dice < 6 && !written.isEmpty()) {
      repeat(written.get(random.nextInt(written.size())), dice == 0);
    } else if (dice < 9) {
      race();
    } else if (dice < 20) {
      int first = random.nextInt(ACCOUNTS);
      send(
          rule(),
          account(first),
          account(first + 1 + random.nextInt(ACCOUNTS - 1)),
          write("audit-" + random.nextInt(5), Request.ANY));
    } else {
      send(rule(), account(random.nextInt(ACCOUNTS)));
    }
  }

  private void repeat(Sent earlier, boolean partly) {
    if (partly) {
      Request.Write first = earlier.request().writes().get(0);
      var mixed =
          new Request.Write(first.stream(), first.expected(), List.of(first.ids().get(0), id()));
      sent++;
      appender.sendPartialRepeat(new Request(List.of(mixed), earlier.request().policy()));
    } else {
      send(earlier);
    }
  }

  /** The losers' other stream must stay unwritten too. */
  private void race() {
    String stream = "contest-" + random.nextInt(CONTESTS);
    long expected = revisions.getOrDefault(stream, Request.NONE);
    for (int writer = 0; writer < 3; writer++) {
      send(rule(), account(random.nextInt(ACCOUNTS)), write(stream, expected));
    }
  }

  private Schema.Rule rule() {
    int dice = random.nextInt(100);
    if (dice < 2) {
      return dice == 0 ? Schema.Rule.STUCK : Schema.Rule.FAULTED;
    } else if (dice < 30) {
      return dice < 17 ? Schema.Rule.NONE : Schema.Rule.REPLICATED;
    } else if (dice < 50) {
      return Schema.Rule.BOOKED;
    }
    return dice < 75 ? Schema.Rule.PROJECTED : Schema.Rule.CONSUMED;
  }

  private Request.Write account(int number) {
    String stream = (Schema.ACCOUNT + number % ACCOUNTS).intern();
    return write(
        stream,
        random.nextBoolean() && revisions.containsKey(stream) ? Request.EXISTS : Request.ANY);
  }

  private Request.Write write(String stream, long expected) {
    return new Request.Write(
        stream, expected, random.nextInt(8) == 0 ? List.of(id(), id(), id()) : List.of(id()));
  }

  private UUID id() {
    return new UUID(random.nextLong(), random.nextLong());
  }

  private void send(Schema.Rule rule, Request.Write... writes) {
    var request = new Request(List.of(writes), rule.policy);
    send(new Sent(request, request.toAppend()));
  }

  private void send(Sent one) {
    sent++;
    appender.send(
        one.request(),
        one.append(),
        answer -> {
          if (answer.outcome() == Answer.Outcome.UNKNOWN) {
            unknown.add(one);
          } else if (answer.written()) {
            remember(one, answer);
          }
        });
  }

  private void remember(Sent one, Answer answer) {
    for (int i = 0; i < answer.revisions().size(); i++) {
      revisions.merge(one.request().writes().get(i).stream(), answer.revisions().get(i), Math::max);
    }
    if (written.size() < REMEMBERED) {
      written.add(one);
    } else if (ThreadLocalRandom.current().nextInt(10) == 0) {
      written.set(ThreadLocalRandom.current().nextInt(REMEMBERED), one);
    }
  }

  /** Once it is closed: appends under every policy at once, the doomed ones too. */
  void probe() {
    for (int round = 0; round < 10; round++) {
      for (Schema.Rule rule : Schema.Rule.values()) {
        send(rule, account(round));
      }
    }
  }

  @Override
  public void close() {
    stopped = true;
    Wait.until("the workload to stop", () -> !thread.isAlive());
  }
}
