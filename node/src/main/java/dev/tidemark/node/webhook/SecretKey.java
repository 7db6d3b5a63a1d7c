package dev.tidemark.node.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** The operator's key, under which webhooks' secrets are stored. Any thread may use it. */
public final class SecretKey {
  private static final int MIN_CHARS = 32;
  private static final byte VERSION = 1;
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BITS = 128;

  private final SecretKeySpec key;
  private final SecureRandom nonces = new SecureRandom();

  /** Throws {@link IllegalArgumentException} for a text that is too short. */
  public SecretKey(String text) {
    if (text.length() < MIN_CHARS) {
      throw new IllegalArgumentException(
          "the secret key must have at least %d characters, and has %d. Make one with: openssl rand -base64 32"
              .formatted(MIN_CHARS, text.length()));
    }
    try {
      key =
          new SecretKeySpec(
              MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)), "AES");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }

  /** The result can be decrypted only for the same webhook. */
  public ByteString encrypt(String webhook, String secret) {
    byte[] nonce = new byte[NONCE_BYTES];
    nonces.nextBytes(nonce);
    try {
      byte[] encrypted =
          cipher(Cipher.ENCRYPT_MODE, nonce, webhook).doFinal(secret.getBytes(UTF_8));
      return ByteString.copyFrom(
          ByteBuffer.allocate(1 + NONCE_BYTES + encrypted.length)
              .put(VERSION)
              .put(nonce)
              .put(encrypted)
              .flip());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JVM has AES-GCM", e);
    }
  }

  /** Null if it was encrypted under another key. */
  @Nullable String decrypt(String webhook, ByteString stored) {
    try {
      Cipher cipher =
          cipher(Cipher.DECRYPT_MODE, stored.substring(1, 1 + NONCE_BYTES).toByteArray(), webhook);
      return new String(cipher.doFinal(stored.substring(1 + NONCE_BYTES).toByteArray()), UTF_8);
    } catch (GeneralSecurityException anotherKey) {
      return null;
    }
  }

  private Cipher cipher(int mode, byte[] nonce, String webhook) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(mode, key, new GCMParameterSpec(TAG_BITS, nonce));
    cipher.updateAAD(webhook.getBytes(UTF_8));
    return cipher;
  }
}
