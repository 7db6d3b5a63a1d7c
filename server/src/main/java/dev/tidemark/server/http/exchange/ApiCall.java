package dev.tidemark.server.http.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Message;
import com.sun.net.httpserver.HttpExchange;
import io.grpc.ClientCall;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Iterator;
import java.util.concurrent.Semaphore;

/**
 * A call under way for one HTTP request, and the memory that its answers take. It belongs to that
 * request's thread, but any thread may {@link #send} and {@link #halfClose}.
 */
public final class ApiCall<Q, A> implements AutoCloseable {
  /** Writes to the client, and blocks while that does not read. */
  public interface Write {
    void run() throws IOException;
  }

  /** Turns an answer into the text of a response. */
  public interface Printer<A> {
    String print(A answer) throws IOException;
  }

  private static final int SMALL_MESSAGE_BYTES = 32 << 10;

  private final ClientCall<Q, A> call;
  private final Iterator<A> answers;
  private final ResponseMemory memory;
  private final Semaphore printers;
  private final Runnable onClose;
  private boolean requestsEnded;

  ApiCall(
      ClientCall<Q, A> call,
      Iterator<A> answers,
      ResponseMemory memory,
      Semaphore printers,
      Runnable onClose) {
    this.call = call;
    this.answers = answers;
    this.memory = memory;
    this.printers = printers;
    this.onClose = onClose;
  }

  /** Waits for an answer or the end. Throws {@link StatusRuntimeException} if the call fails. */
  public boolean hasNext() {
    return answers.hasNext();
  }

  /**
   * Prints the next answer, which counts as held until the next {@link #write} has ended. The
   * message counts twice, since a stream's next one may arrive while this one is written.
   */
  @SuppressWarnings("unchecked") // The parser is the message's own.
  public byte[] printNext(Printer<A> printer) throws IOException {
    var message = (Message) answers.next();
    int permits = message.getSerializedSize() > SMALL_MESSAGE_BYTES ? 1 : 0;
    memory.hold(2L * message.getSerializedSize());
    if (permits > 0) {
      printers.acquireUninterruptibly();
    }
    try {
      // A message from this process may hold encoded fields, which parsing brings out.
      A parsed = (A) message.getParserForType().parseFrom(message.toByteString());
      byte[] text = printer.print(parsed).getBytes(UTF_8);
      memory.hold(text.length);
      return text;
    } finally {
      printers.release(permits);
    }
  }

  public void write(Write write) throws IOException {
    memory.write(write);
  }

  /** Sends the call's only answer as the JSON body of the response. */
  public void answer(HttpExchange exchange, Printer<A> printer) throws IOException {
    byte[] json = printNext(answer -> printer.print(answer) + "\n");
    write(() -> Responses.send(exchange, 200, Responses.JSON, json));
  }

  /**
   * Sends each answer as it comes. A failure before the first is thrown. Once the status has been
   * sent, a failure can only be the end of the body.
   */
  public void stream(
      HttpExchange exchange,
      String type,
      Printer<A> printer,
      Printer<StatusRuntimeException> failurePrinter)
      throws IOException {
    boolean more = hasNext();
    exchange.getResponseHeaders().set("Content-Type", type);
    exchange.sendResponseHeaders(200, 0);
    OutputStream out = exchange.getResponseBody();
    try {
      for (; more; more = hasNext()) {
        byte[] text = printNext(printer);
        write(
            () -> {
              out.write(text);
              out.flush();
            });
      }
    } catch (StatusRuntimeException failure) {
      out.write(failurePrinter.print(failure).getBytes(UTF_8));
    }
  }

  /** For a method that takes a stream of requests. False if it takes no more. */
  public synchronized boolean send(Q request) {
    if (!requestsEnded) {
      call.sendMessage(request);
    }
    return !requestsEnded;
  }

  public synchronized void halfClose() {
    if (!requestsEnded) {
      requestsEnded = true;
      call.halfClose();
    }
  }

  @Override
  public synchronized void close() {
    requestsEnded = true;
    memory.close();
    onClose.run();
    call.cancel("the HTTP request is over", null);
  }
}
