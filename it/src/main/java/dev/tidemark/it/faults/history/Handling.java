package dev.tidemark.it.faults.history;

/** A handler was given a job. It is recorded before the server is told the result. */
public record Handling(long time, String propagator, Entry job, Result result) {
  public enum Result {
    DONE,
    /** A member of the group asked to have it again. */
    RETRY,
    /** A member parked it, or the subscription's handler threw. */
    REFUSED
  }
}
