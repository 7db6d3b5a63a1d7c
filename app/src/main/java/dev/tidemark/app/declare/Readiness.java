package dev.tidemark.app.declare;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.client.Admin;
import dev.tidemark.client.Subscription;
import dev.tidemark.v1.HeldEvent;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.PropagatorState;
import java.util.List;
import java.util.function.BiPredicate;

/** Holds an application's start until what it has declared can stand behind a policy. */
record Readiness(Admin admin) {
  private static final System.Logger LOG = System.getLogger(Deployment.class.getName());
  private static final long POLL_MILLIS = 100;
  private static final int POLLS_PER_REPORT = 100;

  /** About ten seconds of tries. */
  private static final int MAX_FAILURES = 10;

  /** A new version must be serving, and one that is about to enter a policy must have caught up. */
  void awaitProjection(dev.tidemark.v1.Projection declared, boolean neededByPolicy) {
    String name = declared.getName();
    if (!admin.getProjection(name).getSource().strip().equals(declared.getSource().strip())) {
      return; // It is a higher version, and the concern of the instances that have put it.
    }
    await(
        name,
        () -> {},
        (own, listed) ->
            !own.hasRebuild()
                || !(own.getRebuild().getNewVersion()
                    || (neededByPolicy && own.getPoliciesCount() == 0)));
  }

  void awaitReadModel(ReadModelVersions versions, Subscription running, boolean neededByPolicy) {
    long head = admin.status().getHead();
    await(
        versions.own(),
        () -> running.ended().getNow(null),
        (own, listed) ->
            versions.replaceLower(admin, listed)
                && (own.getPoliciesCount() > 0
                    || own.getPosition()
                        >= (neededByPolicy
                            ? head
                            : Math.min(head, versions.positionOfLower(listed)))
                    || versions.isReplaced(listed)));
  }

  /**
   * For one that is about to enter a policy. A handler that fails is not awaited, since its
   * commands may need that very policy.
   */
  void awaitHandler(String name) {
    long head = admin.status().getHead();
    await(
        name,
        () -> {},
        (own, listed) ->
            own.getPoliciesCount() > 0
                || own.getPosition() >= head
                || own.getHeld().getFailures() > 0);
  }

  /** {@code checkRunning} throws if waiting has no point. */
  private void await(
      String name, Runnable checkRunning, BiPredicate<Propagator, List<Propagator>> isReady) {
    HeldEvent inherited = HeldEvent.getDefaultInstance();
    for (int polls = 1; ; polls++) {
      List<Propagator> listed = admin.listPropagators();
      Propagator own =
          listed.stream()
              .filter(one -> one.getName().equals(name))
              .findAny()
              .orElseThrow(() -> new DeclarationException("it has been deleted meanwhile"));
      if (isReady.test(own, listed)) {
        return;
      }
      checkRunning.run();
      if (own.getHeld().getFailures() > 0
          && own.getHeld().getPosition() != inherited.getPosition()) {
        inherited = own.getHeld();
      }
      checkNotStuck(own, inherited);
      if (polls % POLLS_PER_REPORT == 0) {
        long position = own.hasRebuild() ? own.getRebuild().getPosition() : own.getPosition();
        LOG.log(
            System.Logger.Level.INFO,
            "Waiting for "
                + name
                + " to catch up: it is at position "
                + position
                + " of "
                + (own.getPosition() + own.getLag()));
      }
      try {
        Thread.sleep(POLL_MILLIS);
      } catch (InterruptedException interrupted) {
        Thread.currentThread().interrupt();
        throw new IllegalStateException(
            "interrupted while waiting for " + name + " to catch up", interrupted);
      }
    }
  }

  /**
   * The {@code inherited} failures are those that the event had when it was first seen. They, and
   * one more that was being reported, may be an earlier instance's, whose fault this one has
   * mended.
   */
  private static void checkNotStuck(Propagator own, HeldEvent inherited) {
    PoisonEvent fault =
        own.getRebuild().getNewVersion() ? own.getRebuild().getFault() : own.getFault();
    HeldEvent held = own.getHeld();
    if (fault.getPosition() > 0) {
      throw stuck(fault.getPosition(), fault.getType(), fault.getError());
    } else if (held.getFailures() >= MAX_FAILURES
        && held.getFailures() > inherited.getFailures() + 1) {
      throw stuck(held.getPosition(), held.getType(), held.getError());
    } else if (own.getState() == PropagatorState.PAUSED) {
      throw new DeclarationException("it cannot catch up while it is paused");
    }
  }

  private static DeclarationException stuck(long position, String type, String error) {
    return new DeclarationException(
        "it cannot catch up, since it fails on the event at position "
            + position
            + " ("
            + type
            + "): "
            + error);
  }
}
