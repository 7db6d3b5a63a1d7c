package dev.tidemark.kurrent.call;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import dev.tidemark.kurrent.convert.NativeCallException;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Passes a native stream on to a client. It asks for a message only when the client can take more,
 * so a slow client holds back the native service, and costs one message here.
 */
public abstract class StreamRelay<Q, A extends Message, T> extends ClientCall.Listener<A> {
  public final Reply<T> reply;
  public final ClientCall<Q, A> call;
  private final AtomicBoolean wantsMessage = new AtomicBoolean();

  public StreamRelay(Reply<T> reply, ClientCall<Q, A> call) {
    this.reply = reply;
    this.call = call;
  }

  /** Gets one message at a time. What it throws ends the client's call, and so the native one. */
  public abstract void translate(A message);

  /** Runs when the native stream has ended without an error. */
  public void finish() {
    reply.complete();
  }

  public RuntimeException explain(RuntimeException failure) {
    return failure;
  }

  public final void start(Q first) {
    reply.onReady(this::requestIfReady);
    call.start(this, new Metadata());
    call.request(1);
    call.sendMessage(first);
  }

  public final void startAndHalfClose(Q request) {
    start(request);
    call.halfClose();
  }

  @Override
  public final void onMessage(A message) {
    try {
      translate(parsed(message));
    } catch (RuntimeException e) {
      reply.fail(e);
      return;
    }
    wantsMessage.set(true);
    requestIfReady();
  }

  private void requestIfReady() {
    if (reply.isReady() && wantsMessage.compareAndSet(true, false)) {
      call.request(1);
    }
  }

  @Override
  public final void onClose(Status status, Metadata trailers) {
    if (status.isOk()) {
      finish();
    } else {
      reply.fail(explain(NativeCallException.from(status, trailers)));
    }
  }

  /**
   * A native service may send events already encoded, as unknown fields. The in-process channel
   * passes messages on without serializing them, so they have to be parsed here.
   */
  @SuppressWarnings("unchecked") // A message's parser gives its own type.
  static <A extends Message> A parsed(A message) {
    try {
      return message.getUnknownFields().asMap().isEmpty()
          ? message
          : (A) message.getParserForType().parseFrom(message.toByteString());
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException(e);
    }
  }
}
