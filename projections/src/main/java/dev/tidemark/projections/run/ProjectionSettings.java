package dev.tidemark.projections.run;

import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Repair;
import dev.tidemark.projections.store.ModelCheckpoint;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;

/**
 * What the catalog says about one version of a projection.
 *
 * @param projection that version, with no {@code next} or {@code emission}
 * @param origin the projection's first generation
 * @param serves false for a new version that is still building
 * @param awaited whether a policy names it
 * @param catalogVersion the version at which these settings were first seen
 */
record ProjectionSettings(
    Propagator projection, long origin, boolean serves, boolean awaited, long catalogVersion) {
  private static final Comparator<Poison> BY_POSITION =
      Comparator.comparingLong(Poison::getPosition);

  /** The settings of the version that serves, and of a new version if there is one. */
  static List<ProjectionSettings> of(Propagator entry, boolean awaited, long catalogVersion) {
    long origin = entry.getEmission().getOrigin();
    var serving =
        new ProjectionSettings(
            entry.toBuilder().clearNext().clearEmission().build(),
            origin,
            true,
            awaited,
            catalogVersion);
    return !entry.hasNext()
        ? List.of(serving)
        : List.of(
            serving,
            new ProjectionSettings(
                entry.getNext().toBuilder().setPaused(entry.getPaused()).build(),
                origin,
                false,
                false,
                catalogVersion));
  }

  /** Whether a later catalog still says the same of this version. */
  boolean isUnchangedIn(Catalog catalog) {
    Propagator entry = catalog.getPropagatorsMap().get(projection.getName());
    return entry != null
        && of(entry, awaited, catalogVersion).stream()
            .anyMatch(other -> other.projection.equals(projection));
  }

  boolean isEquivalentTo(ProjectionSettings other) {
    return serves == other.serves
        && awaited == other.awaited
        && projection.equals(other.projection);
  }

  /** The last position that it may pass: the one before its fault, if it has one. */
  long limit() {
    return projection.hasFault() ? projection.getFault().getPosition() - 1 : Long.MAX_VALUE;
  }

  /** Where a copy with this sequence number must stop: at its {@link #limit}, or for a repair. */
  long stop(long sequence) {
    Repair repair = Repairs.next(projection, sequence);
    return repair != null && repair.hasAt() ? Math.min(limit(), repair.getAt()) : limit();
  }

  /** Whether a copy has taken over every repair that is finished. */
  boolean isRepaired(long sequence) {
    return sequence >= projection.getHorizon().getSequence();
  }

  /** The retried events that finished repairs have applied, and that a copy still lacks. */
  private LongStream lacking(long sequence) {
    return Repairs.finishedAfter(projection.getHorizon(), sequence).stream()
        .flatMapToLong(repair -> repair.getAppliedList().stream().mapToLong(Long::longValue));
  }

  /**
   * The position through which a copy has every event that the catalog does not list as unapplied.
   */
  long passedBy(ModelCheckpoint copy) {
    return isRepaired(copy.horizon())
        ? copy.position()
        : lacking(copy.horizon()).map(event -> event - 1).reduce(copy.position(), Math::min);
  }

  boolean isUnapplied(long position, long sequence) {
    return search(position) >= 0
        || (!isRepaired(sequence) && lacking(sequence).anyMatch(event -> event == position));
  }

  int unappliedThrough(long position, long sequence) {
    int found = search(position);
    long lacking =
        isRepaired(sequence) ? 0 : lacking(sequence).filter(event -> event <= position).count();
    return (found >= 0 ? found + 1 : -found - 1) + (int) lacking;
  }

  /** The repairs that a copy has yet to make, without those that a pause or a fault holds up. */
  List<Repair> repairsBefore(long sequence) {
    var repairs = new ArrayList<>(Repairs.finishedAfter(projection.getHorizon(), sequence));
    if (!Repairs.isHalted(projection, projection.getPaused())) {
      repairs.addAll(Repairs.unfinished(projection));
    }
    return repairs;
  }

  private int search(long position) {
    if (projection.getUnappliedCount() == 0) {
      return -1;
    }
    Poison probe = Poison.newBuilder().setPosition(position).build();
    return Collections.binarySearch(projection.getUnappliedList(), probe, BY_POSITION);
  }
}
