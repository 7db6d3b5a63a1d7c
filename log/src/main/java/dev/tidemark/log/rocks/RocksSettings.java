package dev.tidemark.log.rocks;

import java.util.Properties;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;

/**
 * The ways in which one {@link RocksStore} differs from another.
 *
 * @param damageMarker the name of the file that marks the store's directory as damaged
 */
public record RocksSettings(
    Workload workload,
    long blockCacheBytes,
    long writeBufferBytes,
    int maxOpenFiles,
    String damageMarker) {
  /** What a store is mostly used for. It decides the filters, the caching and the compression. */
  public sealed interface Workload {}

  /**
   * Many small entries, and look-ups that mostly find nothing.
   *
   * @param prefixBytes the length of the key prefixes that {@link RocksReader#iterateWithinPrefix}
   *     looks for
   */
  public record Lookups(int prefixBytes) implements Workload {}

  /** Larger values that compress well, which are read by key or by range. */
  public record Documents() implements Workload {}

  LRUCache newBlockCache() {
    return workload instanceof Lookups
        ? new LRUCache(blockCacheBytes, 2, false, 0.7)
        : new LRUCache(blockCacheBytes);
  }

  Options newOptions(LRUCache blockCache, BloomFilter filter) {
    var tables = new BlockBasedTableConfig().setBlockCache(blockCache).setFilterPolicy(filter);
    var options =
        (workload instanceof Lookups ? new Options() : withFixedManifestLimit())
            .setCreateIfMissing(true)
            .setWriteBufferSize(writeBufferBytes)
            .setMaxWriteBufferNumber(3)
            .setMaxOpenFiles(maxOpenFiles)
            // Each opening makes a new manifest, and reserving the default 4 MiB took half of its
            // time.
            .setManifestPreallocationSize(64 << 10)
            .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
            .setKeepLogFileNum(2);
    if (workload instanceof Lookups lookups) {
      options
          // Since most look-ups find nothing, the memtable gets a filter too.
          .setMemtablePrefixBloomSizeRatio(0.05)
          .setMemtableWholeKeyFiltering(true)
          // The filters also hold the prefixes. An iterator with default options may then miss
          // keys.
          .useFixedLengthPrefixExtractor(lookups.prefixBytes())
          .setTargetFileSizeBase(32L << 20)
          .setCompressionType(CompressionType.NO_COMPRESSION)
          .setBottommostCompressionType(CompressionType.LZ4_COMPRESSION)
          .setStatsDumpPeriodSec(0);
      tables
          .setCacheIndexAndFilterBlocks(true)
          .setCacheIndexAndFilterBlocksWithHighPriority(true)
          .setPinL0FilterAndIndexBlocksInCache(true);
    } else {
      options.setCompressionType(CompressionType.LZ4_COMPRESSION).setAllowFAllocate(false);
      // A manifest lists keys of files that are long gone, and keys may be erased data. So each
      // change starts a new one.
      options.setMaxManifestFileSize(1);
      // A file's index is larger than a shard of the cache, so in the cache it would be read again
      // for each look-up. The limit on open files bounds the memory of indexes instead.
      tables.setCacheIndexAndFilterBlocks(false);
    }
    return options.setTableFormatConfig(tables);
  }

  /**
   * RocksDB lets a manifest grow past its limit unless it is told not to, and Java has no setter
   * for that.
   */
  private static Options withFixedManifestLimit() {
    var properties = new Properties();
    properties.setProperty("max_manifest_space_amp_pct", "0");
    try (DBOptions database = DBOptions.getDBOptionsFromProps(properties);
        var family = new ColumnFamilyOptions()) {
      return new Options(database, family);
    }
  }

  /** Whether a flush starts at once, even if that makes writes wait. */
  boolean flushMayStallWrites() {
    return workload instanceof Lookups;
  }
}
