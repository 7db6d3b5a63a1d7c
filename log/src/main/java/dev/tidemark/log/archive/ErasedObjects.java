package dev.tidemark.log.archive;

import dev.tidemark.log.segment.Segment;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The erasures that a node has seen to in the archive. An operator may put an older object back,
 * and this tells it from a current one. It never changes.
 *
 * @param through the position through which that is done
 * @param stamps what the object of each segment that an erasure has reached must cover, by number
 * @param doubted those of them that were last seen missing, damaged or stale
 */
public record ErasedObjects(long through, Map<Long, ErasureStamp> stamps, Set<Long> doubted) {
  static final ErasedObjects NONE = new ErasedObjects(0, Map.of(), Set.of());

  public ErasureStamp stampOf(Segment segment) {
    return stamps.getOrDefault(segment.number(), ErasureStamp.NONE);
  }

  /** Whether a readable copy may hold what has been erased. */
  public boolean isStale(Segment segment, ArchivedCopy copy) {
    return !copy.stamp().covers(stampOf(segment));
  }

  public ErasedObjects withThrough(long position) {
    return new ErasedObjects(position, stamps, doubted);
  }

  public ErasedObjects withStamps(Map<Long, ErasureStamp> more) {
    var all = new HashMap<>(stamps);
    more.forEach((number, stamp) -> all.merge(number, stamp, ErasureStamp::and));
    return new ErasedObjects(through, all, doubted);
  }

  public ErasedObjects withDoubt(Segment segment, boolean doubt) {
    var all = new HashSet<>(doubted);
    boolean changed =
        doubt
            ? stamps.containsKey(segment.number()) && all.add(segment.number())
            : all.remove(segment.number());
    return changed ? new ErasedObjects(through, stamps, all) : this;
  }

  /** It leaves out the erasures past {@code head}, which are carried out again. */
  static ErasedObjects read(DataInput in, long head) throws IOException {
    long through = Math.min(in.readLong(), head);
    var stamps = new HashMap<Long, ErasureStamp>();
    var doubted = new HashSet<Long>();
    for (int left = in.readInt(); left > 0; left--) {
      long number = in.readLong();
      var stamp = new ErasureStamp(in.readLong(), in.readLong());
      boolean doubt = in.readBoolean();
      if (stamp.position() > head) {
        through = 0; // It stood for earlier erasures too.
      } else {
        stamps.put(number, stamp);
        if (doubt) {
          doubted.add(number);
        }
      }
    }
    return new ErasedObjects(through, stamps, doubted);
  }

  void write(DataOutput out) throws IOException {
    out.writeLong(through);
    out.writeInt(stamps.size());
    for (Map.Entry<Long, ErasureStamp> each : stamps.entrySet()) {
      out.writeLong(each.getKey());
      out.writeLong(each.getValue().position());
      out.writeLong(each.getValue().commitMicros());
      out.writeBoolean(doubted.contains(each.getKey()));
    }
  }
}
