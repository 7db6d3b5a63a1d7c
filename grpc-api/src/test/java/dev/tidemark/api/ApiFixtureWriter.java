package dev.tidemark.api;

import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Writes what {@link ReleasedApiTest} compares with. docs/contributing.md has the command. */
@EnabledIfSystemProperty(named = "fixture", matches = ".+")
class ApiFixtureWriter {
  @Test
  void write() throws Exception {
    Files.write(
        ReleasedApiTest.RELEASED.resolve(System.getProperty("fixture") + ".binpb"),
        Api.current().toByteArray(),
        StandardOpenOption.CREATE_NEW);
  }
}
