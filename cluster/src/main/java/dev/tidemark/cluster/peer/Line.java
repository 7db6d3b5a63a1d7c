package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.PeerCall;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One thread's calls to one node, each made and answered on that thread. All of them reach the same
 * run of that node's log, so a line breaks when the log is opened anew.
 */
public interface Line extends AutoCloseable {
  /** Heartbeats that are sent for the line's owner, together with those of other logs. */
  interface Rest extends AutoCloseable {
    /** One went unanswered, or the node no longer follows. No more are sent. */
    boolean isOver();

    @Override
    void close();
  }

  /** Connects if need be. The timeout bounds each silence of the other end, not the whole call. */
  byte[] call(PeerCall call, byte[] request, Duration timeout) throws IOException;

  /**
   * Has heartbeats of a term sent from now on, after a call has succeeded. Neither callback may
   * block. Null if the owner must send its own.
   */
  @Nullable Rest rest(long term, Runnable onAnswer, Runnable onOver);

  /** Any thread. It makes a call that is under way fail, and all later ones. */
  @Override
  void close();
}
