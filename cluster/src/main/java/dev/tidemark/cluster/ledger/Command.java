package dev.tidemark.cluster.ledger;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.proto.Applied;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.Merge;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.policy.proto.Change;
import java.util.List;

/**
 * One request to the {@link Ledger}. {@link Batch} gives the stored form.
 *
 * @param <T> the type of its outcome
 */
public sealed interface Command<T> {
  /** What each kind of command does to the ledger, within the entry that is being applied. */
  interface Rules {
    AppendOutcome write(Write write);

    List<Merge.Outcome> merge(Merge merge);

    /** Appends the events only if the change is accepted. */
    Applied changeCatalog(Change change, List<Append> appends);

    boolean fire(Fire fire);

    CommitClock.Outcome confirmClock();

    CommitClock.Outcome resetClock();

    Applied sealAfterEntry();

    Applied changeNothing();
  }

  T applyTo(Rules rules);

  /** Its share of a Raft entry, or a little more. */
  int sizeBytes();

  /** The {@link FeatureLevel} below which it must not enter the log. */
  default int level() {
    return FeatureLevel.FIRST;
  }

  /** Such commands are refused first when the leader is overloaded. */
  default boolean carriesEvents() {
    return false;
  }

  /** An append, with the policy that it names, which may be empty. */
  record Write(Append append, String policy) implements Command<AppendOutcome> {
    @Override
    public AppendOutcome applyTo(Rules rules) {
      return rules.write(this);
    }

    @Override
    public int sizeBytes() {
      return 3 + 3 * policy.length() + append.encodedBytes();
    }

    @Override
    public int level() {
      if (append.recordsErasure()) {
        return FeatureLevel.ERASURES;
      }
      return append.isForApplications() ? FeatureLevel.APPLICATIONS : FeatureLevel.FIRST;
    }

    @Override
    public boolean carriesEvents() {
      return true;
    }
  }

  /** Adds imported or spooled events, leaving out those that the log has already. */
  record MergeEvents(Merge merge) implements Command<List<Merge.Outcome>> {
    @Override
    public List<Merge.Outcome> applyTo(Rules rules) {
      return rules.merge(merge);
    }

    @Override
    public int sizeBytes() {
      return 1 + merge.encodedBytes();
    }

    @Override
    public int level() {
      return merge.entries().stream().anyMatch(entry -> SideStreams.isSide(entry.stream()))
          ? FeatureLevel.APPLICATIONS
          : FeatureLevel.FIRST;
    }

    @Override
    public boolean carriesEvents() {
      return true;
    }
  }

  record ChangeCatalog(Change change) implements Command<Applied> {
    @Override
    public Applied applyTo(Rules rules) {
      return rules.changeCatalog(change, List.of());
    }

    @Override
    public int sizeBytes() {
      return 5 + change.getSerializedSize();
    }

    @Override
    public int level() {
      FeatureLevel.Need need = FeatureLevel.neededBy(change);
      return need == null ? FeatureLevel.FIRST : need.level();
    }
  }

  /** A change, and a projection's derived events, which are written if the change is accepted. */
  record Emit(Change change, List<Append> appends) implements Command<Applied> {
    @Override
    public Applied applyTo(Rules rules) {
      return rules.changeCatalog(change, appends);
    }

    @Override
    public int sizeBytes() {
      return 9 + change.getSerializedSize() + appends.stream().mapToInt(Append::encodedBytes).sum();
    }

    @Override
    public boolean carriesEvents() {
      return true;
    }
  }

  /**
   * Appends a schedule's event, and the one that ends the schedule, if it is pending and its time
   * has come. The outcome says whether it did.
   *
   * @param position that of the event which put the schedule
   */
  record Fire(long position, long dueMicros, Append end, Append event) implements Command<Boolean> {
    @Override
    public Boolean applyTo(Rules rules) {
      return rules.fire(this);
    }

    @Override
    public int sizeBytes() {
      return 1 + 2 * Long.BYTES + end.encodedBytes() + event.encodedBytes();
    }

    @Override
    public int level() {
      return FeatureLevel.APPLICATIONS;
    }
  }

  /** Changes nothing. If it commits, the leader still led after it was submitted. */
  record Barrier() implements Command<Applied> {
    @Override
    public Applied applyTo(Rules rules) {
      return rules.changeNothing();
    }

    @Override
    public int sizeBytes() {
      return 1;
    }
  }

  /** Changes nothing. It fills a Raft file, since Ratis deletes only those that are full. */
  record Pad(int zeros) implements Command<Applied> {
    @Override
    public Applied applyTo(Rules rules) {
      return rules.changeNothing();
    }

    @Override
    public int sizeBytes() {
      return 5 + zeros;
    }
  }

  /** Has every node take a snapshot after this entry. */
  record Seal() implements Command<Applied> {
    @Override
    public Applied applyTo(Rules rules) {
      return rules.sealAfterEntry();
    }

    @Override
    public int sizeBytes() {
      return 1;
    }
  }

  /** An operator's decision about commit time. */
  sealed interface ClockCommand extends Command<CommitClock.Outcome> {
    @Override
    default int sizeBytes() {
      return 1;
    }

    @Override
    default int level() {
      return FeatureLevel.CLOCK_CONTROL;
    }
  }

  /** Lets events expire again after a leap of commit time. */
  record ConfirmClock() implements ClockCommand {
    @Override
    public CommitClock.Outcome applyTo(Rules rules) {
      return rules.confirmClock();
    }
  }

  /** Sets a commit time that is in the future back to the cluster's time. */
  record ResetClock() implements ClockCommand {
    @Override
    public CommitClock.Outcome applyTo(Rules rules) {
      return rules.resetClock();
    }
  }
}
