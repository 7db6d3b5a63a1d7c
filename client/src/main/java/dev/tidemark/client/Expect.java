package dev.tidemark.client;

import dev.tidemark.v1.Expectation;

/** What a stream must look like for an append to be written. */
public final class Expect {
  private static final Expect ANY = new Expect(Expectation.newBuilder());
  private static final Expect NONE = new Expect(Expectation.newBuilder().setExists(false));
  private static final Expect EXISTS = new Expect(Expectation.newBuilder().setExists(true));

  final Expectation message;

  private Expect(Expectation.Builder message) {
    this.message = message.build();
  }

  /** For a request that is built by hand. */
  public Expectation message() {
    return message;
  }

  /** No check: concurrent writers all succeed. */
  public static Expect any() {
    return ANY;
  }

  /** The stream has no events. */
  public static Expect none() {
    return NONE;
  }

  /** The stream has at least one event. */
  public static Expect exists() {
    return EXISTS;
  }

  /** The stream's last event has this revision. Revisions count from 0. */
  public static Expect revision(long revision) {
    if (revision < 0) {
      throw new IllegalArgumentException(
          "a revision is 0 or more, not " + revision + "; for a new stream use Expect.none()");
    }
    return new Expect(Expectation.newBuilder().setRevision(revision));
  }
}
