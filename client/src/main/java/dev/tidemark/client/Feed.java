package dev.tidemark.client;

import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import java.util.Optional;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a subscription's stream. The loop feeds it, and the subscription's thread takes
 * from it.
 */
final class Feed<Q, A> implements Transport.Operation, Call.Listener<A> {
  /** The server sends something every second. */
  private static final long SILENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private static final int MESSAGES_AHEAD = 2;

  final Transport transport;
  private final MethodDescriptor<Q, A> method;
  private final Q first;

  /** Null if the feed is paced. */
  private final @Nullable BiPredicate<A, A> supersedes;

  /** Empty means that there is nothing more to take. */
  private final BlockingDeque<Optional<A>> messages = new LinkedBlockingDeque<>();

  private final AtomicReference<@Nullable Q> latest = new AtomicReference<>();

  /** Messages that have been taken, and not yet asked for again. */
  private final AtomicInteger taken = new AtomicInteger();

  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable Failure failure;
  private volatile boolean givenUp;

  // Owned by the loop.
  private @Nullable Call<Q, A> call;
  private int wanted;
  private long waitingSinceNanos;
  private boolean leaving;

  private Feed(
      Transport transport,
      MethodDescriptor<Q, A> method,
      Q first,
      @Nullable BiPredicate<A, A> supersedes) {
    this.transport = transport;
    this.method = method;
    this.first = first;
    this.supersedes = supersedes;
    this.wanted = supersedes == null ? MESSAGES_AHEAD : Integer.MAX_VALUE;
  }

  /** Each message taken asks the server for one more. */
  static <Q, A> Feed<Q, A> paced(Transport transport, MethodDescriptor<Q, A> method, Q first) {
    return new Feed<>(transport, method, first, null);
  }

  /**
   * Receives without waiting for the taker, because gRPC holds a stream's ending back behind its
   * unread messages. The server must bound what it sends, apart from heartbeats.
   *
   * @param supersedes whether a new message makes the one queued before it needless
   */
  static <Q, A> Feed<Q, A> eager(
      Transport transport, MethodDescriptor<Q, A> method, Q first, BiPredicate<A, A> supersedes) {
    return new Feed<>(transport, method, first, supersedes);
  }

  /** The next message, or null once the stream has ended or {@link #wake} was called. */
  @Nullable A take() throws InterruptedException {
    Optional<A> message = messages.take();
    // While one is still asked for, its arrival asks for the rest, and the loop need not be woken.
    if (message.isPresent() && supersedes == null && taken.incrementAndGet() == MESSAGES_AHEAD) {
      transport.loop.execute(this::more);
    }
    return message.orElse(null);
  }

  /** Takes an eager feed's next message, if it has arrived and is such. */
  @Nullable A takeIf(Predicate<A> such) {
    Optional<A> next = messages.poll();
    if (next == null) {
      return null;
    }
    if (next.filter(such).isPresent()) {
      return next.get();
    }
    messages.addFirst(next);
    return null;
  }

  void wake() {
    messages.add(Optional.empty());
  }

  /** Why the stream ended, once it has. */
  @Nullable Failure failure() {
    return failure;
  }

  /** It ended because no further attempt should be made. */
  boolean wasGivenUp() {
    return givenUp;
  }

  /** Sends the message soon, unless a later one replaces it first. */
  void sendLatest(Q message) {
    if (latest.getAndSet(message) == null) {
      transport.loop.execute(this::onReady);
    }
  }

  /** Sends the message, behind the latest. */
  void send(Q message) {
    transport.loop.execute(
        () -> {
          flush();
          if (call != null) {
            call.send(message);
          }
        });
  }

  /**
   * Half-closes an eager feed behind all that was sent, and gives the server a moment to end it.
   */
  void leave() throws InterruptedException {
    transport.loop.execute(
        () -> {
          leaving = true;
          flush();
          if (call != null) {
            call.halfClose();
          }
        });
    var unused = ended.await(2, TimeUnit.SECONDS);
  }

  void cancel() {
    transport.loop.execute(() -> giveUp("the subscription is over"));
  }

  @Override
  public void start() {
    call = new Call<>(transport.nodes.current(), method, CallOptions.DEFAULT, this);
    call.request(wanted);
    call.send(first);
    if (method.getType().clientSendsOneMessage()) {
      call.halfClose();
    }
    waitingSinceNanos = System.nanoTime();
  }

  private void more() {
    int count = taken.getAndSet(0);
    if (wanted == 0) {
      waitingSinceNanos = System.nanoTime();
    }
    wanted += count;
    if (call != null) {
      call.request(count);
    }
  }

  private void flush() {
    Q message = latest.getAndSet(null);
    if (message != null && call != null) {
      call.send(message);
    }
  }

  @Override
  public void onReady() {
    if (call != null && call.isReady()) {
      flush();
    }
  }

  @Override
  public void onMessage(A message) {
    waitingSinceNanos = System.nanoTime();
    if (leaving) {
      return;
    }
    if (supersedes == null) {
      wanted--;
      more();
    } else {
      Optional<A> last = messages.peekLast();
      while (last != null && last.isPresent() && supersedes.test(message, last.get())) {
        messages.removeLastOccurrence(last); // Unless it has just been taken.
        last = messages.peekLast();
      }
    }
    messages.add(Optional.of(message));
  }

  @Override
  public void onEnd(@Nullable Failure ending) {
    Failure cause = ending != null ? ending : Failure.unavailable("the server ended the stream");
    if (call != null && cause.isUnknown() && !leaving && !givenUp) {
      transport.nodes.failed(call.endpoint, cause);
    }
    transport.finished(this);
    failure = cause;
    wake();
    ended.countDown();
  }

  @Override
  public void tick(long nowNanos) {
    if (call != null && wanted > 0 && nowNanos - waitingSinceNanos > SILENCE_NANOS) {
      call.abort(Failure.unavailable(call.endpoint.address + " sent no heartbeat"));
    }
  }

  @Override
  public void giveUp(String why) {
    givenUp = true;
    if (call == null) {
      onEnd(Failure.unavailable(why));
    } else {
      call.abort(Failure.unavailable(why));
    }
  }
}
