package dev.tidemark.it.faults.inject;

import dev.tidemark.client.Admin;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.history.Tally;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.Rebuild;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Faults that change the projection's version. */
final class VersionFaults {
  private static final Duration BUILD = Duration.ofSeconds(20);

  private int version;

  void newVersion(ActiveFault fault) {
    Admin admin = fault.log.client().admin();
    if (putUnlessBuilding(admin)) {
      fault.begin();
      Waiting.atMost(BUILD, 200, () -> build(admin).isEmpty());
    }
  }

  void crashInSwitch(ActiveFault fault) {
    Admin admin = fault.log.client().admin();
    boolean unused = putUnlessBuilding(admin);
    BooleanSupplier aboutToSwitch =
        () ->
            build(admin)
                .map(one -> one.hasTimeLeft() && one.getTimeLeft().getSeconds() == 0)
                .orElse(true);
    if (Waiting.atMost(ActiveFault.CHANCE, 100, aboutToSwitch)) {
      Waiting.millis(fault.random.nextInt(500));
    } else {
      fault.countAs(Fault.KILL);
    }
    fault.killVictim();
    fault.startVictim();
  }

  /** It leaves a build that is under way alone, or on a long log none would end. */
  private synchronized boolean putUnlessBuilding(Admin admin) {
    boolean idle = build(admin).isEmpty();
    if (idle) {
      admin.putProjection(Schema.TALLY, Tally.source(++version), OnError.STOP);
    }
    return idle;
  }

  private static Optional<Rebuild> build(Admin admin) {
    return admin.listPropagators().stream()
        .filter(one -> one.getName().equals(Schema.TALLY) && one.hasRebuild())
        .map(Propagator::getRebuild)
        .findAny();
  }
}
