package dev.tidemark.policy.catalog;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.User;

/** How users and their tokens are kept. Secrets have been hashed before they get here. */
public final class UserRules {
  /** The user whose password is a setting of each node, and is never stored. */
  public static final String ADMIN = "admin";

  private UserRules() {}

  static Catalog put(Catalog catalog, User user, String log) {
    RefusedException.checkName("user", user.getName());
    if (user.getName().equals(ADMIN)) {
      throw RefusedException.invalid(
          "name", "the password of \"admin\" is a setting of each node: choose another name");
    }
    User old = catalog.getUsersOrDefault(user.getName(), User.getDefaultInstance());
    User.Builder next = old.toBuilder().setName(user.getName());
    User roles = withRoles(User.newBuilder(), user).build();
    if (log.isEmpty()) {
      withRoles(next, roles);
    } else if (roles.equals(User.getDefaultInstance())) {
      next.removeLogs(LogRules.find(catalog, log).getName());
    } else {
      next.putLogs(LogRules.find(catalog, log).getName(), roles);
    }
    if (user.hasPassword()) {
      next.setPassword(user.getPassword());
    }
    if (user.hasDefaultLog() && LogRules.isDefault(user.getDefaultLog())) {
      next.clearDefaultLog();
    } else if (user.hasDefaultLog()) {
      next.setDefaultLog(LogRules.find(catalog, user.getDefaultLog()).getName());
    }
    return store(catalog, next.build());
  }

  private static User.Builder withRoles(User.Builder user, User roles) {
    return user.setAdmin(roles.getAdmin())
        .setMonitor(roles.getMonitor())
        .clearRead()
        .addAllRead(roles.getReadList())
        .clearWrite()
        .addAllWrite(roles.getWriteList())
        .clearConsume()
        .addAllConsume(roles.getConsumeList());
  }

  static Catalog delete(Catalog catalog, String name) {
    return catalog.toBuilder().removeUsers(find(catalog, name).getName()).build();
  }

  static Catalog setToken(Catalog catalog, Change.SetToken change) {
    User.Builder user = find(catalog, change.getUser()).toBuilder();
    if (change.hasToken()) {
      RefusedException.checkName("token", change.getName());
      return store(catalog, user.putTokens(change.getName(), change.getToken()).build());
    } else if (!user.containsTokens(change.getName())) {
      throw RefusedException.unknownUser("token", change.getName());
    }
    return store(catalog, user.removeTokens(change.getName()).build());
  }

  private static Catalog store(Catalog catalog, User user) {
    Catalog next = catalog.toBuilder().putUsers(user.getName(), user).build();
    RefusedException.checkAtMost(
        "users", "the number of users", next.getUsersCount(), CatalogLimits.MAX_USERS);
    RefusedException.checkAtMost(
        user.getName(),
        "the size in bytes of the user's roles and tokens",
        user.getSerializedSize(),
        CatalogLimits.MAX_USER_BYTES);
    return next;
  }

  private static User find(Catalog catalog, String name) {
    User user = catalog.getUsersMap().get(name);
    if (user == null) {
      throw RefusedException.unknownUser("user", name);
    }
    return user;
  }
}
