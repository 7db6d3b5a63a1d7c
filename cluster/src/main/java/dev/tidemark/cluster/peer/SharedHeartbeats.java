package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.proto.HeartbeatAnswers;
import dev.tidemark.cluster.proto.Heartbeats;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Sends one node the heartbeats of all idle logs that this node leads, as one message. */
final class SharedHeartbeats {
  private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final Duration TIMEOUT = Duration.ofMillis(400);

  private final TcpPeers port;
  private final String nodeId;
  private final Runnable onSilence;
  private final Loop loop;
  private final Set<Resting> resting = ConcurrentHashMap.newKeySet();
  private volatile Line line;

  SharedHeartbeats(TcpPeers port, String nodeId, Runnable onSilence) {
    this.port = port;
    this.nodeId = nodeId;
    this.onSilence = onSilence;
    line = port.line(nodeId);
    loop = port.scheduler.loop(NodeThread.HEARTBEATS, nodeId, this::step);
  }

  Line.Rest add(Heartbeats.Beat beat, Runnable onAnswer, Runnable onOver) {
    var rest = new Resting(beat, onAnswer, onOver);
    resting.add(rest);
    loop.start();
    return rest;
  }

  private long step() {
    try {
      List<Resting> logs = List.copyOf(resting);
      List<Boolean> follows = logs.isEmpty() ? List.of() : send(logs);
      for (int i = 0; i < logs.size(); i++) {
        logs.get(i).answered(i < follows.size() && follows.get(i));
      }
    } catch (OutOfMemoryError e) {
      // A script may have filled the heap for a moment. The node's monitor decides whether to stop.
    }
    return PERIOD_NANOS;
  }

  /** Empty if the node does not answer. */
  private List<Boolean> send(List<Resting> logs) {
    var request = Heartbeats.newBuilder();
    logs.forEach(log -> request.addBeats(log.beat));
    try {
      return HeartbeatAnswers.parseFrom(
              line.call(PeerCall.HEARTBEATS, request.build().toByteArray(), TIMEOUT))
          .getFollowsList();
    } catch (IOException e) {
      line.close();
      line = port.line(nodeId);
      onSilence.run();
      return List.of();
    }
  }

  void close() {
    loop.stop();
    line.close();
  }

  private final class Resting implements Line.Rest {
    private final Heartbeats.Beat beat;
    private final Runnable onAnswer;
    private final Runnable onOver;

    Resting(Heartbeats.Beat beat, Runnable onAnswer, Runnable onOver) {
      this.beat = beat;
      this.onAnswer = onAnswer;
      this.onOver = onOver;
    }

    void answered(boolean follows) {
      if (follows) {
        onAnswer.run();
      } else if (resting.remove(this)) {
        onOver.run();
      }
    }

    @Override
    public boolean isOver() {
      return !resting.contains(this);
    }

    @Override
    public void close() {
      resting.remove(this);
    }
  }
}
