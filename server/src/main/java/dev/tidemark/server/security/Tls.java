package dev.tidemark.server.security;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * A node's certificate, which it shows to clients and other nodes, and the authority that it
 * trusts.
 */
public record Tls(KeyManagerFactory keys, TrustManagerFactory trust, SSLContext context) {
  static final String AUTHORITY = "ca";

  /**
   * Reads ca.pem, NODE.pem and NODE.key. Throws {@link IllegalArgumentException} with the cause.
   */
  public static Tls load(Path directory, String node) {
    try {
      List<X509Certificate> chain = Pem.certificates(directory.resolve(node + ".pem"));
      chain.get(0).checkValidity();
      var own = KeyStore.getInstance(KeyStore.getDefaultType());
      own.load(null, null);
      own.setKeyEntry(
          node,
          Pem.key(directory.resolve(node + ".key")),
          new char[0],
          chain.toArray(X509Certificate[]::new));
      var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(own, new char[0]);

      var trusted = KeyStore.getInstance(KeyStore.getDefaultType());
      trusted.load(null, null);
      for (X509Certificate authority : Pem.certificates(directory.resolve(AUTHORITY + ".pem"))) {
        trusted.setCertificateEntry("authority-" + trusted.size(), authority);
      }
      var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(trusted);

      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
      return new Tls(keys, trust, context);
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException(
          "cannot use the certificates of node "
              + node
              + " in "
              + directory
              + ": "
              + e.getMessage(),
          e);
    }
  }
}
