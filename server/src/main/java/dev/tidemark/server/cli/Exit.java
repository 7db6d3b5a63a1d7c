package dev.tidemark.server.cli;

/** The exit codes. Scripts depend on them. */
final class Exit {
  static final int OK = 0;
  static final int REJECTED = 1;
  static final int USAGE = 2;
  static final int UNSATISFIED = 3;
  static final int UNKNOWN = 4;

  static final String HELP =
      """

      Exit codes:
        0  done
        1  rejected: nothing changed
        2  usage error
        3  unsatisfied: written, but the policy was not met
        4  unknown: no answer; repeat an append with the same --id\
      """;

  private Exit() {}
}
