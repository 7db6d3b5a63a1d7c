package dev.tidemark.cluster;

import dev.tidemark.policy.proto.Catalog;

/** What the rest of a node hears from its cluster. No method may block. */
public interface ClusterListener {
  /** On the apply thread, before any later event becomes visible. */
  void catalogChanged(Catalog catalog);

  /**
   * On the apply thread: this node leads, and has applied everything that earlier leaders
   * committed.
   */
  void startedLeading();

  void stoppedLeading();

  /** A leader has become known. It may be this node, which is not ready yet. */
  void leaderChanged();

  void membersChanged();

  /** Anything derived from events past this position belongs to a history that is lost. */
  void historyEndsAt(long head);

  /** The node can no longer be trusted to match the others, and must stop at once. */
  void failed(Throwable cause);
}
