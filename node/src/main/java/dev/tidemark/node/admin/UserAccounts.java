package dev.tidemark.node.admin;

import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.cluster.member.ClusterTime;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.spool.LastCatalog;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.User;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import dev.tidemark.v1.CreateTokenResponse;
import dev.tidemark.v1.ListUsersResponse;
import dev.tidemark.v1.PutUserRequest;
import dev.tidemark.v1.Roles;
import dev.tidemark.v1.TokenRequest;
import dev.tidemark.v1.UserResponse;
import java.time.Duration;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Creates, changes and lists users. Passwords and tokens are hashed here, before they are stored.
 */
public final class UserAccounts implements AutoCloseable {
  private static final Duration REFRESH_PATIENCE = Duration.ofMillis(300);

  private final Ledger ledger;
  private final ReadBarrier barrier;
  private final Clock clock;
  private final CatalogAdmin catalogAdmin;
  private final LastCatalog lastCatalog;
  private final ConsensusStatus consensus;
  private final ClusterTime time;
  private final Worker hasher;

  public UserAccounts(
      CatalogAdmin catalogAdmin,
      LastCatalog lastCatalog,
      ConsensusStatus consensus,
      Ledger ledger,
      ReadBarrier barrier,
      ClusterTime time,
      Scheduler scheduler) {
    this.ledger = ledger;
    this.barrier = barrier;
    clock = scheduler.clock();
    this.catalogAdmin = catalogAdmin;
    this.lastCatalog = lastCatalog;
    this.consensus = consensus;
    this.time = time;
    hasher = scheduler.worker(NodeThread.PASSWORD_HASH);
  }

  /** The catalog whose users a caller is checked against. This needs no quorum. */
  public Catalog lastKnownCatalog() {
    return lastCatalog.get();
  }

  /** Briefly tries to bring {@link #lastKnownCatalog} up to date, for a user that it lacks. */
  public CompletableFuture<?> refresh() {
    return consensus.leader() == null
        ? CompletableFuture.completedFuture(false)
        : barrier.catchUp(clock.deadlineIn(REFRESH_PATIENCE));
  }

  /** The time by which tokens expire. */
  public long nowMicros() {
    return time.bestGuessMicros();
  }

  /** The roles are for the log that is named. */
  public CompletableFuture<UserResponse> put(
      PutUserRequest request, String log, long deadlineNanos) {
    var given = request.getUser();
    User.Builder user =
        User.newBuilder()
            .setName(given.getName())
            .setAdmin(given.getAdmin())
            .setMonitor(given.getMonitor())
            .addAllRead(given.getReadList())
            .addAllWrite(given.getWriteList())
            .addAllConsume(given.getConsumeList());
    if (given.hasDefaultLog()) {
      user.setDefaultLog(given.getDefaultLog());
    }
    var change = Change.newBuilder().setRolesIn(LogRules.isDefault(log) ? "" : log);
    String password = request.getPassword();
    if (password.isEmpty()) {
      return change(change.setPutUser(user), deadlineNanos);
    }
    try {
      Secrets.checkPassword(password);
    } catch (IllegalArgumentException e) {
      throw Errors.invalid("password", e.getMessage());
    }
    return hasher
        .supply(() -> Secrets.hash(password))
        .thenCompose(hash -> change(change.setPutUser(user.setPassword(hash)), deadlineNanos));
  }

  public CompletableFuture<UserResponse> delete(String name, long deadlineNanos) {
    return change(Change.newBuilder().setDeleteUser(name), deadlineNanos);
  }

  public CompletableFuture<CreateTokenResponse> createToken(
      TokenRequest request, long deadlineNanos) {
    String secret = Secrets.newToken(request.getUser());
    var token = User.Token.newBuilder().setSha256(Secrets.digest(secret));
    if (request.getToken().hasExpires()) {
      token.setExpiresMicros(Math.max(1, ApiMessages.micros(request.getToken().getExpires())));
    }
    return change(
            Change.newBuilder().setSetToken(tokenChange(request).setToken(token)), deadlineNanos)
        .thenApply(done -> CreateTokenResponse.newBuilder().setSecret(secret).build());
  }

  public CompletableFuture<UserResponse> revokeToken(TokenRequest request, long deadlineNanos) {
    return change(Change.newBuilder().setSetToken(tokenChange(request)), deadlineNanos);
  }

  private static Change.SetToken.Builder tokenChange(TokenRequest request) {
    return Change.SetToken.newBuilder()
        .setUser(request.getUser())
        .setName(request.getToken().getName());
  }

  public CompletableFuture<ListUsersResponse> list(long deadlineNanos) {
    return barrier
        .catchUp(deadlineNanos)
        .thenApply(
            applied ->
                ListUsersResponse.newBuilder()
                    .addAllUsers(
                        new TreeMap<>(ledger.catalog().getUsersMap())
                            .values().stream().map(UserAccounts::message).toList())
                    .build());
  }

  private static dev.tidemark.v1.User message(User user) {
    var message =
        dev.tidemark.v1.User.newBuilder()
            .setName(user.getName())
            .setAdmin(user.getAdmin())
            .setMonitor(user.getMonitor())
            .addAllRead(user.getReadList())
            .addAllWrite(user.getWriteList())
            .addAllConsume(user.getConsumeList());
    if (user.hasDefaultLog()) {
      message.setDefaultLog(user.getDefaultLog());
    }
    new TreeMap<>(user.getLogsMap()).forEach((log, roles) -> message.putLogs(log, roles(roles)));
    new TreeMap<>(user.getTokensMap())
        .forEach(
            (name, token) -> {
              var listed = message.addTokensBuilder().setName(name);
              if (token.getExpiresMicros() != 0) {
                listed.setExpires(ApiMessages.timestamp(token.getExpiresMicros()));
              }
            });
    return message.build();
  }

  private static Roles roles(User roles) {
    return Roles.newBuilder()
        .setAdmin(roles.getAdmin())
        .setMonitor(roles.getMonitor())
        .addAllRead(roles.getReadList())
        .addAllWrite(roles.getWriteList())
        .addAllConsume(roles.getConsumeList())
        .build();
  }

  private CompletableFuture<UserResponse> change(Change.Builder change, long deadlineNanos) {
    return catalogAdmin
        .change(change, deadlineNanos)
        .thenApply(catalog -> UserResponse.getDefaultInstance());
  }

  @Override
  public void close() {
    hasher.close();
  }
}
