package dev.tidemark.server.cli;

/** The exit codes. Scripts depend on them. */
final class Exit {
  static final int OK = 0;
  static final int REJECTED = 1;
  static final int USAGE = 2;
  static final int UNSATISFIED = 3;
  static final int UNKNOWN = 4;
  static final int ACCEPTED = 5;

  static final String HELP =
      """

      Exit codes:
        0  done
        1  rejected: nothing changed
        2  usage error
        3  unsatisfied: written, but the policy was not met, or a node is not done
        4  unknown: no answer; repeat an append with the same --id
        5  accepted: on one node, with --ack local\
      """;

  private Exit() {}
}
