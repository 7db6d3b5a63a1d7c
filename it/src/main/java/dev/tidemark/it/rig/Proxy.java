package dev.tidemark.it.rig;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** Relays TCP connections to one address, with a thread for each direction of each. */
final class Proxy implements AutoCloseable {
  /** Holds back one direction's traffic. */
  interface Gate {
    /** Returns once traffic may pass, or the connection has ended. */
    void await(BooleanSupplier ended) throws InterruptedException;
  }

  private final Port port = Port.reserve();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final ServerSocket listener;
  private final InetSocketAddress target;
  private final Gate outward;
  private final Gate back;

  Proxy(InetSocketAddress target, Gate outward, Gate back) {
    this.target = target;
    this.outward = outward;
    this.back = back;
    try {
      listener = new ServerSocket();
      listener.bind(port.socketAddress());
    } catch (IOException e) {
      port.close();
      throw new UncheckedIOException(e);
    }
    spawn(this::accept);
  }

  String address() {
    return port.address();
  }

  private void accept() {
    try {
      while (true) {
        Socket caller = listener.accept();
        sockets.add(caller);
        spawn(() -> relay(caller));
      }
    } catch (IOException closed) {
      breakConnections();
    }
  }

  private void relay(Socket caller) {
    var callee = new Socket();
    sockets.add(callee);
    try {
      outward.await(caller::isClosed);
      callee.connect(target);
      caller.setTcpNoDelay(true);
      callee.setTcpNoDelay(true);
    } catch (IOException | InterruptedException refused) {
      end(callee, caller, back);
      return;
    }
    spawn(() -> pump(callee, caller, back));
    pump(caller, callee, outward);
  }

  private void pump(Socket from, Socket to, Gate gate) {
    var buffer = new byte[64 << 10];
    try {
      for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
        gate.await(to::isClosed);
        to.getOutputStream().write(buffer, 0, count);
      }
    } catch (IOException | InterruptedException broken) {
      // A broken connection ends as a closed one does.
    }
    end(from, to, gate);
  }

  /** The news of a close has to cross the network too. */
  private void end(Socket from, Socket to, Gate gate) {
    try {
      gate.await(to::isClosed);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    discard(from);
    discard(to);
  }

  void breakConnections() {
    sockets.forEach(this::discard);
  }

  private void discard(Socket socket) {
    sockets.remove(socket);
    closeQuietly(socket);
  }

  private static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // The descriptor is released all the same.
    }
  }

  private void spawn(Runnable body) {
    var thread = new Thread(body, "proxy-" + address());
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() {
    closeQuietly(listener);
    breakConnections();
    port.close();
  }
}
