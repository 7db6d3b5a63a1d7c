package dev.tidemark.projections;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a node of its own. */
abstract class NodeFixture {
  TestNode node;

  @BeforeEach
  void startNode(@TempDir Path dir) {
    node = new TestNode(dir);
  }

  @AfterEach
  void stopNode() {
    node.close();
  }
}
