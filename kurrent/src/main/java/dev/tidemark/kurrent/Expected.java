package dev.tidemark.kurrent;

import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Expectation;
import dev.tidemark.v1.StreamInfo;

/** An expectation as KurrentDB numbers it: a revision, or one of these. */
final class Expected {
  static final long NO_STREAM = -1;
  static final long ANY = -2;
  static final long EXISTS = -4;

  private Expected() {}

  /** From the choice that every write's options hold. */
  static long of(boolean hasRevision, long revision, boolean noStream, boolean exists) {
    return hasRevision ? revision : noStream ? NO_STREAM : exists ? EXISTS : ANY;
  }

  static long of(Expectation expectation) {
    return switch (expectation.getKindCase()) {
      case REVISION -> expectation.getRevision();
      case EXISTS -> expectation.getExists() ? EXISTS : NO_STREAM;
      case KIND_NOT_SET -> ANY;
    };
  }

  static Expectation toNative(long expected) {
    if (expected == ANY) {
      return Expectation.getDefaultInstance();
    }
    return expected == NO_STREAM || expected == EXISTS
        ? Expectation.newBuilder().setExists(expected == EXISTS).build()
        : Expectation.newBuilder().setRevision(expected).build();
  }

  static long actual(Conflict conflict) {
    return conflict.hasActualRevision() ? conflict.getActualRevision() : NO_STREAM;
  }

  static long actual(StreamInfo info) {
    return info.hasLastRevision() ? info.getLastRevision() : NO_STREAM;
  }
}
