package dev.tidemark.server.cli;

import picocli.CommandLine.Command;

@Command(
    name = "sink",
    description = "Carry events into other systems.",
    subcommands = {SqlSinkCommand.class})
final class SinkCommand {
  private SinkCommand() {}
}
