package dev.tidemark.log.rocks;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.rocksdb.LRUCache;

/** Gives all open stores with the same settings one cache, so that more logs take no more of it. */
final class BlockCaches {
  private static final class Shared {
    final LRUCache cache;
    int users;

    Shared(LRUCache cache) {
      this.cache = cache;
    }
  }

  private static final Map<RocksSettings, Shared> OPEN = new HashMap<>();

  private BlockCaches() {}

  static synchronized LRUCache acquire(RocksSettings settings) {
    Shared shared = OPEN.computeIfAbsent(settings, same -> new Shared(settings.newBlockCache()));
    shared.users++;
    return shared.cache;
  }

  static synchronized void release(RocksSettings settings) {
    Shared shared = Objects.requireNonNull(OPEN.get(settings));
    if (--shared.users == 0) {
      OPEN.remove(settings);
      shared.cache.close();
    }
  }
}
