package dev.tidemark.cli.transfer;

import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.client.Admin;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.kurrent.group.GroupKey;
import dev.tidemark.kurrent.group.GroupSettings;
import dev.tidemark.kurrent.source.ConnectionString;
import dev.tidemark.kurrent.source.SourceGroup;
import dev.tidemark.kurrent.source.SourceMark;
import dev.tidemark.kurrent.source.SourceProjection;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupInfo;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.PropagatorState;
import java.util.Optional;

/** Creates a source's projections and groups in its copy, at the places that they have reached. */
final class DefinitionImport {
  /** The label of a group that an import has created. It names the source. */
  private static final String IMPORTED = "kurrent.imported-from";

  private final ConnectionString source;
  private final Admin admin;
  private final ImportBookmark bookmark;
  private final Terminal terminal;
  private int problems;

  DefinitionImport(
      ConnectionString source, TidemarkClient target, ImportBookmark bookmark, Terminal terminal) {
    this.source = source;
    this.bookmark = bookmark;
    this.terminal = terminal;
    admin = target.admin();
  }

  /**
   * Deletes the projections that an earlier run has created, before more events are copied. They
   * would emit for those events, whose copy includes what the source has emitted for them.
   */
  void withdrawProjections() {
    for (String name : bookmark.claimed()) {
      if (projection(name).filter(bookmark::owns).isPresent()) {
        try {
          admin.deletePropagator(name);
        } catch (RejectedException refused) {
          report("projection " + name + " must be deleted here before more events are copied");
          throw refused;
        }
        terminal.printNote(
            "projection " + name + " is deleted here until the copy is complete again");
      }
      bookmark.release(name);
    }
  }

  private Optional<Projection> projection(String name) {
    return admin.listPropagators().stream()
        .filter(one -> one.getName().equals(name) && one.getKind() == Propagator.Kind.PROJECTION)
        .findAny()
        .map(one -> admin.getProjection(name));
  }

  void bring(SourceProjection given, CopiedPositions positions) {
    Projection wanted = given.projection();
    String name = wanted.getName();
    try {
      Projection present = projection(name).orElse(null);
      if (present != null && present.getSource().equals(wanted.getSource())) {
        pauseIfDisabled(given, present);
        return;
      } else if (present != null && !bookmark.owns(present)) {
        report("projection " + name + " is left out: there is another of that name here");
        return;
      } else if (present != null) {
        admin.deletePropagator(name);
      }
      long emitted = given.reached().stream().mapToLong(positions::through).max().orElse(0);
      bookmark.claim(wanted);
      admin.putProjection(wanted.toBuilder().setEmitAfter(emitted).build());
      pauseIfDisabled(given, wanted);
      terminal.printNote(
          "projection " + name + " is created, and emits for the events after position " + emitted);
    } catch (RejectedException refused) {
      report("projection " + name + " is left out: " + refused.getMessage());
    }
  }

  private void pauseIfDisabled(SourceProjection given, Projection here) {
    if (!given.enabled()
        && bookmark.owns(here)
        && admin.listPropagators().stream()
            .noneMatch(
                one ->
                    one.getName().equals(here.getName())
                        && one.getState() == PropagatorState.PAUSED)) {
      admin.pause(here.getName());
    }
  }

  /**
   * A group that has had a member here, or that someone else has made or changed, stays as it is.
   */
  void bring(SourceGroup given, CopiedPositions positions) {
    GroupKey key = GroupKey.of(given.group());
    GroupInfo present =
        admin.listGroups().stream()
            .filter(info -> GroupKey.of(info.getGroup()).equals(key))
            .findAny()
            .orElse(null);
    if (present != null
        && (present.getPropagator().getEpoch() > 0
            || !present.getGroup().getLabelsOrDefault(IMPORTED, "").equals(source.toString()))) {
      terminal.printNote("group " + key + " exists here, and stays as it is");
      return;
    }
    try {
      SourceMark passed = given.passed();
      Group placed =
          passed == null
              ? given.group()
              : GroupSettings.startingAt(given.group(), positions.next(passed));
      Group.Builder group = placed.toBuilder().putLabels(IMPORTED, source.toString());
      if (present != null) {
        admin.updateGroup(group.setName(present.getGroup().getName()).build());
      } else {
        boolean taken =
            admin.listPropagators().stream()
                .anyMatch(one -> one.getName().equals(key.preferredName()));
        admin.createGroup(group.setName(taken ? key.hashedName() : key.preferredName()).build());
      }
      terminal.printNote(
          "group "
              + key
              + (passed == null
                  ? " has no checkpoint, and starts where the copy ended when the group was created"
                  : " goes on from "
                      + (key.stream().isEmpty() ? "position " : "revision ")
                      + group.getFrom()));
    } catch (RejectedException refused) {
      report("group " + key + " is left out: " + refused.getMessage());
    }
    if (given.hasParked()) {
      report(
          "the parked events of group "
              + key
              + " are not parked here: replay them at the source, or delete their stream there");
    }
  }

  void report(String problem) {
    problems++;
    terminal.printError(problem);
  }

  /** How many times this run could not bring something. */
  int problems() {
    return problems;
  }
}
