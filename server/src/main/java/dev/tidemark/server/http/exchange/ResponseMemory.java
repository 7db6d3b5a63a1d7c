package dev.tidemark.server.http.exchange;

import dev.tidemark.server.memory.SendBuffers;
import java.io.IOException;

/**
 * The memory that one HTTP request's answers take while its thread writes them. If the client does
 * not read and memory is short, the thread is interrupted, which closes the connection.
 */
final class ResponseMemory implements SendBuffers.Sender, AutoCloseable {
  private final Thread thread = Thread.currentThread();
  private final SendBuffers.Buffer buffer;
  private boolean writing;

  ResponseMemory(SendBuffers sendBuffers) {
    buffer = sendBuffers.newShare().open(this);
  }

  /** Counts bytes as held until the next write has ended. */
  void hold(long bytes) {
    buffer.sent(bytes);
  }

  void write(ApiCall.Write write) throws IOException {
    setWriting(true);
    try {
      write.run();
    } finally {
      setWriting(false);
      buffer.takenThrough(buffer.sentBytes());
    }
  }

  private synchronized void setWriting(boolean now) {
    writing = now;
  }

  /** The service behind the gateway does the waiting for room. */
  @Override
  public void resume() {}

  @Override
  public synchronized void cutOff() {
    if (writing) {
      thread.interrupt();
    }
  }

  @Override
  public void close() {
    buffer.close();
  }
}
