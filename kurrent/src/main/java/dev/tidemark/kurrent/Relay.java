package dev.tidemark.kurrent;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Passes a native stream on to a client. It asks for a message only when the client can take more,
 * so a slow client holds back the native service, and costs one message here.
 */
abstract class Relay<Q, A extends Message, T> extends ClientCall.Listener<A> {
  final Reply<T> reply;
  final ClientCall<Q, A> call;
  private final AtomicBoolean hungry = new AtomicBoolean();

  Relay(Reply<T> reply, ClientCall<Q, A> call) {
    this.reply = reply;
    this.call = call;
  }

  /** Gets one message at a time. What it throws ends the client's call, and so the native one. */
  abstract void translate(A message);

  /** The native stream has ended well. */
  void finish() {
    reply.complete();
  }

  RuntimeException explain(RuntimeException failure) {
    return failure;
  }

  final void start(Q first) {
    reply.onReady(this::pull);
    call.start(this, new Metadata());
    call.request(1);
    call.sendMessage(first);
  }

  final void startOnly(Q request) {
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
    hungry.set(true);
    pull();
  }

  private void pull() {
    if (reply.isReady() && hungry.compareAndSet(true, false)) {
      call.request(1);
    }
  }

  @Override
  public final void onClose(Status status, Metadata trailers) {
    if (status.isOk()) {
      finish();
    } else {
      reply.fail(explain(Refused.from(status, trailers)));
    }
  }

  /** A service may send events ready encoded, which within one process nothing else would parse. */
  @SuppressWarnings("unchecked") // A message's parser gives its own type.
  private A parsed(A message) {
    try {
      return message.getUnknownFields().asMap().isEmpty()
          ? message
          : (A) message.getParserForType().parseFrom(message.toByteString());
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException(e);
    }
  }
}
