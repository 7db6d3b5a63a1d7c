package dev.tidemark.node.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.StreamState;
import dev.tidemark.log.event.Utf8;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.Grants;
import dev.tidemark.v1.ListStreamsRequest;
import dev.tidemark.v1.ListStreamsResponse;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Lists the streams that exist, a page at a time. A token holds the next name to look at. */
public record StreamListing(EventLog log, Reads reads, ReadPool readPool) {
  private static final int DEFAULT_PAGE = 100;
  private static final int MAX_PAGE = 1000;

  /** A page ends after this many names, even if all of those streams are deleted. */
  private static final int MAX_LOOKED_AT = 10_000;

  private static final String SYSTEM = "$";

  /** The lowest name above those of the system's streams. */
  private static final String AFTER_SYSTEM = "%";

  public CompletableFuture<ListStreamsResponse> list(
      ListStreamsRequest request, Grants grants, long deadlineNanos) {
    String prefix = request.getPrefix();
    if (!prefix.isEmpty()) {
      Limits.checkName("stream prefix", prefix, null);
    }
    Limits.checkAtMost(
        "streams per page",
        ApiMessages.notNegative("page_size", request.getPageSize()),
        MAX_PAGE,
        null);
    int size = request.getPageSize() == 0 ? DEFAULT_PAGE : request.getPageSize();
    String from = nameIn(request.getPageToken());
    return reads
        .fresh(request.getFreshness(), deadlineNanos)
        .thenCompose(head -> readPool.submit(() -> page(prefix, from, size, grants, head)));
  }

  private ListStreamsResponse page(
      String prefix, String start, int size, Grants grants, long head) {
    List<String> prefixes = grants.readableUnder(prefix);
    var page = ListStreamsResponse.newBuilder();
    int lookedAt = 0;
    String from = start;
    for (int batch = size + 1; ; batch = MAX_PAGE) {
      List<String> names = log.streamNames(prefixes, from, batch);
      for (String name : names) {
        // Not even a token names a stream that is left out for one of these reasons.
        if (isUnaskedFor(name, prefix) || !grants.mayRead(name)) {
          continue;
        } else if (page.getStreamsCount() == size || lookedAt++ == MAX_LOOKED_AT) {
          return page.setNextPageToken(tokenOf(name)).build();
        }
        StreamState state = log.stateOf(name, head);
        if (state.kind() == StreamState.Kind.PRESENT) {
          page.addStreamsBuilder().setName(name).setLastRevision(state.lastRevision());
        }
      }
      if (names.size() < batch) {
        return page.build();
      }
      String last = names.get(batch - 1);
      // No name has a zero in it, so none lies between the last one and this.
      from = isUnaskedFor(last, prefix) ? AFTER_SYSTEM : last + '\1';
    }
  }

  private static boolean isUnaskedFor(String name, String prefix) {
    return name.startsWith(SYSTEM) && !prefix.startsWith(SYSTEM);
  }

  private static String tokenOf(String name) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(name.getBytes(UTF_8));
  }

  private static String nameIn(String token) {
    try {
      String name = new String(Base64.getUrlDecoder().decode(token), UTF_8);
      if (Utf8.length(name) <= 2 * Limits.MAX_NAME_BYTES && tokenOf(name).equals(token)) {
        return name;
      }
    } catch (IllegalArgumentException notBase64) {
      // It is refused below.
    }
    throw Errors.invalid("page_token", "the page token is not from a list of streams");
  }
}
