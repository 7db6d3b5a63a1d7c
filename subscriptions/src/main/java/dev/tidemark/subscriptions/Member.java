package dev.tidemark.subscriptions;

import java.util.List;

/** What a member's connection tells its group. Cancelling retries whatever it has in hand. */
public interface Member extends Flow {
  /** Like {@link #cancel}, when the node has ended the call, so that it counts as no retry. */
  void abandon();

  void answer(Verdict verdict, List<Long> positions, String reason);
}
