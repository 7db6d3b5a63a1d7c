package dev.tidemark.server.ops;

import dev.tidemark.cluster.Cluster;
import dev.tidemark.cluster.peer.Threads;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.User;
import dev.tidemark.server.security.Secrets;
import dev.tidemark.v1.CreateTokenResponse;
import dev.tidemark.v1.ListUsersResponse;
import dev.tidemark.v1.PutUserRequest;
import dev.tidemark.v1.TokenRequest;
import dev.tidemark.v1.UserResponse;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;

/** Keeps the users. No password or token gets past here unhashed. */
public final class Accounts {
  private final Cluster cluster;
  private final Administration administration;
  private final ExecutorService hasher = Threads.pool("password-hash", 1, 256);

  Accounts(Cluster cluster, Administration administration) {
    this.cluster = cluster;
    this.administration = administration;
  }

  public CompletableFuture<UserResponse> put(PutUserRequest request, long deadlineNanos) {
    var given = request.getUser();
    User.Builder user =
        User.newBuilder()
            .setName(given.getName())
            .setAdmin(given.getAdmin())
            .setMonitor(given.getMonitor())
            .addAllRead(given.getReadList())
            .addAllWrite(given.getWriteList())
            .addAllConsume(given.getConsumeList());
    String password = request.getPassword();
    if (password.isEmpty()) {
      return change(Change.newBuilder().setPutUser(user), deadlineNanos);
    }
    try {
      Secrets.checkPassword(password);
    } catch (IllegalArgumentException e) {
      throw Errors.invalid("password", e.getMessage());
    }
    return CompletableFuture.supplyAsync(() -> Secrets.hash(password), hasher)
        .thenCompose(
            hash -> change(Change.newBuilder().setPutUser(user.setPassword(hash)), deadlineNanos));
  }

  public CompletableFuture<UserResponse> delete(String name, long deadlineNanos) {
    return change(Change.newBuilder().setDeleteUser(name), deadlineNanos);
  }

  public CompletableFuture<CreateTokenResponse> createToken(
      TokenRequest request, long deadlineNanos) {
    String secret = Secrets.newToken(request.getUser());
    var token = User.Token.newBuilder().setSha256(Secrets.digest(secret));
    if (request.getToken().hasExpires()) {
      token.setExpiresMicros(Math.max(1, Wire.micros(request.getToken().getExpires())));
    }
    return change(Change.newBuilder().setSetToken(naming(request).setToken(token)), deadlineNanos)
        .thenApply(done -> CreateTokenResponse.newBuilder().setSecret(secret).build());
  }

  public CompletableFuture<UserResponse> revokeToken(TokenRequest request, long deadlineNanos) {
    return change(Change.newBuilder().setSetToken(naming(request)), deadlineNanos);
  }

  private static Change.SetToken.Builder naming(TokenRequest request) {
    return Change.SetToken.newBuilder()
        .setUser(request.getUser())
        .setName(request.getToken().getName());
  }

  public CompletableFuture<ListUsersResponse> list(long deadlineNanos) {
    return cluster
        .catchUp(deadlineNanos)
        .thenApply(
            applied ->
                ListUsersResponse.newBuilder()
                    .addAllUsers(
                        new TreeMap<>(cluster.catalog().getUsersMap())
                            .values().stream().map(Accounts::message).toList())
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
    new TreeMap<>(user.getTokensMap())
        .forEach(
            (name, token) -> {
              var listed = message.addTokensBuilder().setName(name);
              if (token.getExpiresMicros() != 0) {
                listed.setExpires(Wire.timestamp(token.getExpiresMicros()));
              }
            });
    return message.build();
  }

  private CompletableFuture<UserResponse> change(Change.Builder change, long deadlineNanos) {
    return administration
        .change(change, deadlineNanos)
        .thenApply(catalog -> UserResponse.getDefaultInstance());
  }

  void close() {
    Threads.finish(hasher);
  }
}
