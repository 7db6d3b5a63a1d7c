package dev.tidemark.node.webhook;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.commit.Sealing;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On a leader that has a key, encrypts the secrets that were stored without one, and takes them out
 * of the Raft log.
 */
public final class SecretEncryption implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SecretEncryption.class);
  private static final Duration POLL = Duration.ofSeconds(1);

  private final @Nullable SecretKey key;
  private final Leadership leadership;
  private final Ledger ledger;
  private final Sealing sealing;
  private final Scheduler scheduler;
  private @Nullable Loop loop;
  private boolean owesSeal;

  public SecretEncryption(
      @Nullable SecretKey key,
      Leadership leadership,
      Ledger ledger,
      Sealing sealing,
      Scheduler scheduler) {
    this.key = key;
    this.leadership = leadership;
    this.ledger = ledger;
    this.sealing = sealing;
    this.scheduler = scheduler;
  }

  public synchronized void start() {
    if (key != null) {
      loop = scheduler.every(NodeThread.SECRETS, POLL, () -> step(key));
      loop.start();
    } else if (!inPlainText().isEmpty()) {
      LOG.warn(
          "Webhook secrets are stored in plain text. Start the nodes with --secret-key-file to encrypt them");
    }
  }

  private List<Propagator> inPlainText() {
    return ledger.catalog().getPropagatorsMap().values().stream()
        .filter(entry -> !entry.getSubscription().getWebhook().getSecret().isEmpty())
        .toList();
  }

  private void step(SecretKey with) {
    try {
      if (leadership.current() != null && ledger.level() >= FeatureLevel.ERASURES) {
        inPlainText().forEach(entry -> encrypt(entry, with));
      }
      if (owesSeal) {
        scheduler.await(sealing.seal(true, scheduler.clock().deadlineIn(Committer.COMMIT_TIME)));
        owesSeal = false;
      }
    } catch (RuntimeException e) {
      LOG.debug("Encrypting a secret has to wait", e);
    }
  }

  private void encrypt(Propagator entry, SecretKey with) {
    String secret = entry.getSubscription().getWebhook().getSecret();
    var change =
        Change.EncryptSecret.newBuilder()
            .setName(entry.getName())
            .setSecret(secret)
            .setEncrypted(with.encrypt(entry.getName(), secret));
    owesSeal = true;
    scheduler.await(leadership.propose(Change.newBuilder().setEncryptSecret(change).build()));
  }

  @Override
  public synchronized void close() {
    if (loop != null) {
      loop.close();
    }
  }
}
