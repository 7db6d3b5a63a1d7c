package dev.tidemark.cli.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.cli.OneNode;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.v1.ListStreamsRequest;
import dev.tidemark.v1.ListStreamsResponse;
import dev.tidemark.v1.StreamsGrpc;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class StreamListTest {
  private static OneNode node;

  @BeforeAll
  static void start(@TempDir Path dir) {
    node = new OneNode(dir);
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  private static void write(String... streams) {
    for (String stream : streams) {
      node.client.append(Append.to(stream, Expect.any(), NewEvent.json("Noted", "1")));
    }
  }

  private static ListStreamsResponse page(ListStreamsRequest.Builder request) {
    return node.callRaw(StreamsGrpc.getListStreamsMethod(), request.build());
  }

  private static List<String> inPagesOf(int size, String prefix) {
    var names = new ArrayList<String>();
    var request = ListStreamsRequest.newBuilder().setPrefix(prefix).setPageSize(size);
    do {
      ListStreamsResponse page = page(request);
      assertThat(page.getStreamsCount()).isLessThanOrEqualTo(size);
      page.getStreamsList().forEach(stream -> names.add(stream.getName()));
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());
    return names;
  }

  @Test
  void aStreamIsListedUntilItIsDeletedWhateverItsLimitsRemove() {
    write("s-cut", "s-cut", "s-empty", "s-deleted", "s-erased", "s-tomb", "s-back");
    node.ok("stream metadata s-cut --max-count 1");
    node.ok("stream metadata s-empty --truncate-before 1");
    node.ok("stream metadata s-unwritten --max-count 1");
    node.ok("stream delete s-deleted");
    node.ok("stream delete s-tomb --tombstone");
    node.ok("stream delete s-back");
    node.ok("erase s-erased");
    write("s-back");

    assertThat(node.ok("stream list --prefix s-").lines())
        .containsExactly("s-back  1", "s-cut  1", "s-empty  0");
    assertThat(inPagesOf(1, "s-")).containsExactly("s-back", "s-cut", "s-empty");
    assertThat(node.ok("stream list --prefix s-c --json"))
        .isEqualToIgnoringWhitespace("{\"stream\":\"s-cut\",\"last_revision\":1}");
    assertThat(inPagesOf(1, "$$s-")).contains("$$s-cut", "$$s-unwritten");
    write("#before", "%after");
    assertThat(inPagesOf(1, ""))
        .startsWith("#before", "%after")
        .noneMatch(name -> name.startsWith("$"));
  }

  @Test
  void namesComeInTheOrderOfTheirBytes() {
    String[] ordered = {"u", "u ", "u-1", "u-10", "u-2", "u\u00e9", "u\uff21", "u\ud83d\ude00"};
    for (int i = ordered.length - 1; i >= 0; i--) {
      write(ordered[i]);
    }
    assertThat(inPagesOf(3, "u")).containsExactly(ordered);
  }

  @Test
  void badRequestsNameTheirCause() {
    assertThatThrownBy(() -> page(ListStreamsRequest.newBuilder().setPageSize(1001)))
        .hasMessageContaining("per page");
    assertThatThrownBy(() -> page(ListStreamsRequest.newBuilder().setPageToken("?")))
        .hasMessageContaining("page token");
    assertThatThrownBy(() -> page(ListStreamsRequest.newBuilder().setPrefix("a\0")))
        .hasMessageContaining("control character");
  }
}
