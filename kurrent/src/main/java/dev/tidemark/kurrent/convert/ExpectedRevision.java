package dev.tidemark.kurrent.convert;

import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Expectation;
import dev.tidemark.v1.StreamInfo;

/** Converts expectations. KurrentDB writes one as a number: a revision, or a negative constant. */
public final class ExpectedRevision {
  public static final long NO_STREAM = -1;
  public static final long ANY = -2;
  public static final long EXISTS = -4;

  /** Only the checks of AppendRecords have these two. */
  public static final long DELETED = -5;

  public static final long TOMBSTONED = -6;

  private ExpectedRevision() {}

  /** Reads the {@code oneof} that the options of every kind of write have. */
  public static long of(boolean hasRevision, long revision, boolean noStream, boolean exists) {
    return hasRevision ? revision : noStream ? NO_STREAM : exists ? EXISTS : ANY;
  }

  public static long of(Expectation expectation) {
    return switch (expectation.getKindCase()) {
      case REVISION -> expectation.getRevision();
      case EXISTS -> expectation.getExists() ? EXISTS : NO_STREAM;
      case KIND_NOT_SET -> ANY;
    };
  }

  public static Expectation toNative(long expected) {
    if (expected == ANY) {
      return Expectation.getDefaultInstance();
    }
    return expected == NO_STREAM || expected == EXISTS
        ? Expectation.newBuilder().setExists(expected == EXISTS).build()
        : Expectation.newBuilder().setRevision(expected).build();
  }

  public static long actual(Conflict conflict) {
    return conflict.hasActualRevision() ? conflict.getActualRevision() : NO_STREAM;
  }

  public static long actual(StreamInfo info) {
    return info.hasLastRevision() ? info.getLastRevision() : NO_STREAM;
  }
}
