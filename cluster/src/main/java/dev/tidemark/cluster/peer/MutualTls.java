package dev.tidemark.cluster.peer;

import java.io.IOException;
import java.net.Socket;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSocket;

/**
 * Puts TLS on a connection between nodes. Each must have a certificate of the cluster's authority.
 * The one that is called is known by its node id, and not by its address, so that it can move.
 */
final class MutualTls {
  private MutualTls() {}

  static Socket asCaller(SSLContext tls, Socket socket, String nodeId, int timeoutMillis)
      throws IOException {
    SSLSocket layer = shakeHands(tls, socket, true, timeoutMillis);
    String subject = layer.getSession().getPeerPrincipal().getName();
    if (!List.of(subject.split("(?<!\\\\),", -1)).contains("CN=" + nodeId)) {
      throw new SSLPeerUnverifiedException(
          "its certificate is for " + subject + ", not CN=" + nodeId);
    }
    return layer;
  }

  static Socket asCallee(SSLContext tls, Socket socket, int timeoutMillis) throws IOException {
    return shakeHands(tls, socket, false, timeoutMillis);
  }

  private static SSLSocket shakeHands(
      SSLContext tls, Socket socket, boolean calls, int timeoutMillis) throws IOException {
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(timeoutMillis);
    var layer =
        (SSLSocket) tls.getSocketFactory().createSocket(socket, null, socket.getPort(), true);
    layer.setUseClientMode(calls);
    layer.setNeedClientAuth(true);
    layer.setEnabledProtocols(new String[] {"TLSv1.3"});
    layer.startHandshake();
    return layer;
  }
}
