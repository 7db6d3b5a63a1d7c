package dev.tidemark.cluster.member;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.ClusterMember;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.log.retention.LogClock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks every member about itself, once a second for the log "default". The answers set the {@link
 * ClusterTime}, let the leader raise the {@link FeatureLevel}, and produce warnings about wrong
 * clocks and outdated nodes.
 */
public final class MemberPoll {
  private static final Logger LOG = LoggerFactory.getLogger(MemberPoll.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  private static final long INTERVAL_MICROS = TimeUnit.MICROSECONDS.convert(INTERVAL);
  private static final long WARNING_MICROS = TimeUnit.MINUTES.toMicros(5);

  /** An idle leader commits an entry this often, so that being idle never looks like a leap. */
  private static final long IDLE_MICROS = TimeUnit.MINUTES.toMicros(1);

  /** An answer, and this node's monotonic clock at about the moment when it was given. */
  private record Answer(Description node, long atMicros) {}

  private final ConsensusStatus status;
  private final Membership membership;
  private final NodeStatusProbe probe;
  private final Runnable commitEmptyEntry;
  private final ClusterTime time;
  private final LogClock clock;
  private final Upgrades upgrades;
  private final long settledMicros;
  private final ClusterConfig config;

  // All below is guarded by this.
  private final Map<String, Long> warnedAtMicros = new HashMap<>();
  private boolean asking;
  private long askedAtMicros;
  private List<ClusterMember> asked = List.of();

  public MemberPoll(
      ConsensusStatus status,
      Membership membership,
      NodeStatusProbe probe,
      ClusterTime time,
      LogClock clock,
      Upgrades upgrades,
      ClusterConfig config,
      Runnable commitEmptyEntry) {
    settledMicros = TimeUnit.MICROSECONDS.convert(config.pace(INTERVAL));
    this.config = config;
    this.status = status;
    this.membership = membership;
    this.probe = probe;
    this.commitEmptyEntry = commitEmptyEntry;
    askedAtMicros = time.monotonicMicros() - INTERVAL_MICROS;
    this.time = time;
    this.clock = clock;
    this.upgrades = upgrades;
  }

  /**
   * Starts a poll if one is due. Call it often: polls are 20 times as frequent after a change of
   * members, and until the time is known, since nothing can be committed before that.
   */
  public synchronized void tick() {
    long now = time.monotonicMicros();
    List<ClusterMember> members = membership.members();
    boolean settled = time.agreedMicros().isPresent() && members.equals(asked);
    if (asking || now - askedAtMicros < (settled ? settledMicros : INTERVAL_MICROS / 20)) {
      return;
    }
    asking = true;
    askedAtMicros = now;
    asked = members;
    OptionalLong term = leadingTerm();
    var answers = new ConcurrentHashMap<String, Answer>();
    var calls =
        members.stream()
            .map(member -> ask(member.id(), answers).thenRun(() -> agreeEarly(members, answers)));
    var unused =
        CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
            .whenComplete((all, failure) -> finishPoll(members, term, answers));
  }

  /** Empty unless this node leads. */
  private OptionalLong leadingTerm() {
    long term = status.term();
    return status.role() == ConsensusStatus.Role.LEADING
        ? OptionalLong.of(term)
        : OptionalLong.empty();
  }

  private CompletableFuture<Void> ask(String id, Map<String, Answer> answers) {
    long sent = time.monotonicMicros();
    return probe
        .describeMember(id)
        .thenAccept(
            answer -> {
              long took = time.monotonicMicros() - sent;
              // After a pause of this process there is no telling when the clock was read.
              if (answer.containsKey(id) && took <= INTERVAL_MICROS) {
                answers.put(id, new Answer(answer.get(id), sent + took / 2));
              }
            });
  }

  /**
   * A first agreement need not wait for a silent node, if the clocks of those that have answered
   * agree.
   */
  private synchronized void agreeEarly(List<ClusterMember> members, Map<String, Answer> answers) {
    if (time.agreedMicros().isEmpty()) {
      var spread = answers.values().stream().mapToLong(this::offsetOf).summaryStatistics();
      if (spread.getCount() > 0 && !ClusterTime.isSkewed(spread.getMax() - spread.getMin())) {
        compareClocks(members, answers);
      }
    }
  }

  private synchronized void finishPoll(
      List<ClusterMember> members, OptionalLong term, Map<String, Answer> answers) {
    asking = false;
    compareClocks(members, answers);
    var nodes = new HashMap<String, Description>();
    answers.forEach((id, answer) -> nodes.put(id, answer.node()));
    var warnings = new HashMap<>(ClockWarnings.of(nodes, time, clock));
    if (!config.isDefault()) {
      warnings
          .keySet()
          .removeIf(problem -> problem.startsWith("the skew of")); // "default" tells of it.
    }
    Map<String, String> tooOld = upgrades.tooOld(nodes);
    warnings.putAll(tooOld);
    report(warnings);
    // A node that is too old stops at the next entry and says why, so commit one for it too.
    if (term.isPresent()
        && (upgrades.takeAnswers(term.getAsLong(), nodes) || !tooOld.isEmpty() || isIdle())) {
      commitEmptyEntry.run();
    }
  }

  private boolean isIdle() {
    return time.agreedMicros().orElse(0) - clock.commitMicros() >= IDLE_MICROS;
  }

  private void compareClocks(List<ClusterMember> members, Map<String, Answer> answers) {
    List<String> voters = ClusterMember.voterIds(members);
    if (voters.equals(List.of(status.self()))) {
      time.followOwnClock();
      return;
    }
    long[] offsets =
        voters.stream()
            .filter(answers::containsKey)
            .map(answers::get)
            .mapToLong(this::offsetOf)
            .toArray();
    // Of two clocks that disagree, a node that has been running knows which is right.
    long firstGuess =
        answers.values().stream()
            .filter(answer -> answer.node().hasClockSkewMicros())
            .mapToLong(answer -> offsetOf(answer) - answer.node().getClockSkewMicros())
            .min()
            .orElseGet(
                () ->
                    ClusterTime.likeliestOffset(
                        offsets, clock.commitMicros() - time.monotonicMicros()));
    time.compare(offsets, voters.size(), firstGuess);
  }

  /** A node of the first release does not tell its time, so it is taken to agree with this one. */
  private long offsetOf(Answer answer) {
    return answer.node().hasClockMicros()
        ? answer.node().getClockMicros() - answer.atMicros()
        : time.ownOffset();
  }

  private void report(Map<String, String> warnings) {
    long now = time.monotonicMicros();
    warnings.forEach(
        (problem, sentence) -> {
          Long last = warnedAtMicros.get(problem);
          if (last == null || now - last >= WARNING_MICROS) {
            warnedAtMicros.put(problem, now);
            LOG.warn(
                "{}{}{}",
                Character.toUpperCase(sentence.charAt(0)),
                sentence.substring(1),
                config.inLog());
          }
        });
    for (String problem : List.copyOf(warnedAtMicros.keySet())) {
      if (!warnings.containsKey(problem)) {
        warnedAtMicros.remove(problem);
        LOG.info("No longer seen{}: {}", config.inLog(), problem);
      }
    }
  }
}
