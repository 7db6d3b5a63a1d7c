package dev.tidemark.client;

import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamsGrpc;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends one local append to every node, until it is committed or enough of them have accepted it.
 */
final class Spread {
  private final Append append;
  private final int copies;
  private final CompletableFuture<Receipt> result = new CompletableFuture<>();
  private final Set<String> accepted = new TreeSet<>();
  private int unanswered;
  private boolean inDoubt;
  private @Nullable Throwable failure;

  private Spread(Append append, int copies, int nodes) {
    this.append = append;
    this.copies = copies;
    unanswered = nodes;
    inDoubt = append.inDoubt;
  }

  static Receipt append(Transport transport, Append append, int copies) {
    List<Endpoint> nodes = transport.nodes.given;
    if (copies < 1 || copies > nodes.size()) {
      throw new IllegalArgumentException(
          "copies must be from 1 to the " + nodes.size() + " servers given, not " + copies);
    }
    var spread = new Spread(append, copies, nodes.size());
    AppendRequest request = append.withLocalAck().message;
    var calls = new ArrayList<Unary<AppendRequest, Receipt>>();
    for (Endpoint node : nodes) {
      var call = Unary.callAt(node, transport, StreamsGrpc.getAppendMethod(), request);
      calls.add(call);
      var unused =
          call.result.whenComplete(
              (receipt, failure) -> spread.answered(receipt, failure, call.repeated));
    }
    try {
      return Transport.join(spread.result);
    } catch (UnavailableException interrupted) {
      throw spread.unknown(String.valueOf(interrupted.getMessage()));
    } finally {
      if (!transport.isClosed()) {
        transport.loop.execute(() -> calls.forEach(call -> call.giveUp("it has its answer")));
      }
    }
  }

  private synchronized void answered(
      @Nullable Receipt receipt, @Nullable Throwable error, boolean repeated) {
    unanswered--;
    inDoubt |= repeated || !(error instanceof RejectedException);
    if (receipt == null) {
      failure = error;
    } else if (receipt.getOutcome() != Receipt.Outcome.ACCEPTED) {
      append.inDoubt = true;
      result.complete(receipt);
    } else if (accepted.add(receipt.getAcceptedBy()) && accepted.size() == copies) {
      append.inDoubt = true;
      result.complete(receipt.toBuilder().setAcceptedBy(String.join(",", accepted)).build());
    }
    if (unanswered == 0 && !result.isDone()) {
      String why = failure == null ? "" : " (" + failure.getMessage() + ")";
      result.completeExceptionally(
          inDoubt || failure == null
              ? unknown("only " + accepted.size() + " of " + copies + " nodes accepted it" + why)
              : failure);
    }
  }

  private UnknownOutcomeException unknown(String why) {
    append.inDoubt = true;
    return new UnknownOutcomeException(append, why);
  }
}
