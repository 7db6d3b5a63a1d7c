package dev.tidemark.subscriptions;

import java.util.List;

/** What a member's connection tells its group. Cancelling retries whatever it has in hand. */
public interface Member extends Flow {
  void answer(Verdict verdict, List<Long> positions, String reason);
}
