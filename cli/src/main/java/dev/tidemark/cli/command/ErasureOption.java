package dev.tidemark.cli.command;

import dev.tidemark.v1.Filter;
import picocli.CommandLine.Option;

/** Lets a subscription ask for the notices of erasures. */
public final class ErasureOption {
  @Option(
      names = "--erasures",
      description =
          "Also get an event of type $erasure for each selected stream that an erasure affects.")
  boolean wanted;

  public Filter addTo(Filter filter) {
    return filter.toBuilder().setErasures(wanted || filter.getErasures()).build();
  }
}
