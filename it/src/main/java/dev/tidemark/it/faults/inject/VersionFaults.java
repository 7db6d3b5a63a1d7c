package dev.tidemark.it.faults.inject;

import dev.tidemark.client.Admin;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.history.Tally;
import dev.tidemark.it.faults.stage.Wait;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.Rebuild;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Faults that change the projection's version. */
final class VersionFaults {
  private static final Duration BUILD = Duration.ofSeconds(20);

  private final Admin admin;
  private int version;

  VersionFaults(Admin admin) {
    this.admin = admin;
  }

  void newVersion(Strike strike) {
    if (putUnlessBuilding()) {
      strike.begin();
      Wait.atMost(BUILD, 200, () -> build().isEmpty());
    }
  }

  void crashInSwitch(Strike strike) {
    boolean unused = putUnlessBuilding();
    BooleanSupplier aboutToSwitch =
        () ->
            build()
                .map(one -> one.hasTimeLeft() && one.getTimeLeft().getSeconds() == 0)
                .orElse(true);
    if (Wait.atMost(Strike.CHANCE, 100, aboutToSwitch)) {
      Wait.millis(strike.random.nextInt(500));
    } else {
      strike.countAs(Fault.KILL);
    }
    strike.killVictim();
    strike.startVictim();
  }

  /** It leaves a build that is under way alone, or on a long log none would end. */
  private synchronized boolean putUnlessBuilding() {
    boolean idle = build().isEmpty();
    if (idle) {
      admin.putProjection(Schema.TALLY, Tally.source(++version), OnError.STOP);
    }
    return idle;
  }

  private Optional<Rebuild> build() {
    return admin.listPropagators().stream()
        .filter(one -> one.getName().equals(Schema.TALLY) && one.hasRebuild())
        .map(Propagator::getRebuild)
        .findAny();
  }
}
