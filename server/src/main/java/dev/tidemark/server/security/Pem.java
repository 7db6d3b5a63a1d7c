package dev.tidemark.server.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;

/** Reads and writes certificates and keys. */
final class Pem {
  private Pem() {}

  static List<X509Certificate> certificates(Path file)
      throws IOException, GeneralSecurityException {
    var found = new ArrayList<X509Certificate>();
    for (Object each : objects(file)) {
      if (each instanceof X509CertificateHolder certificate) {
        found.add(new JcaX509CertificateConverter().getCertificate(certificate));
      }
    }
    if (found.isEmpty()) {
      throw new IOException(file + " holds no PEM certificate");
    }
    return found;
  }

  static PrivateKey key(Path file) throws IOException {
    for (Object each : objects(file)) {
      Object key = each instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : each;
      if (key instanceof PrivateKeyInfo info) {
        return new JcaPEMKeyConverter()
            .setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC")
            .getPrivateKey(info);
      }
    }
    throw new IOException(file + " holds no unencrypted PEM private key");
  }

  private static List<Object> objects(Path file) throws IOException {
    var found = new ArrayList<Object>();
    try (var in = new FileInputStream(file.toFile());
        var parser =
            new PEMParser(
                new StringReader(
                    new String(in.readNBytes(1 << 20), UTF_8).replace("\ufeff", "")))) {
      for (Object each; (each = parser.readObject()) != null; ) {
        found.add(each);
      }
    }
    return found;
  }

  /** Never replaces a file. Only its owner may read a key. */
  static void write(Path file, Object certificateOrKey) throws IOException {
    boolean secret = certificateOrKey instanceof PrivateKey;
    Files.createFile(
        file,
        PosixFilePermissions.asFileAttribute(
            PosixFilePermissions.fromString(secret ? "rw-------" : "rw-r--r--")));
    try (var out = new JcaPEMWriter(Files.newBufferedWriter(file))) {
      out.writeObject(
          certificateOrKey instanceof PrivateKey key
              ? new JcaPKCS8Generator(key, null)
              : certificateOrKey);
    }
  }
}
