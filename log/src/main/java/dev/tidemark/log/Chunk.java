package dev.tidemark.log;

/** Consecutive records of one segment, as they are stored, and the position that follows. */
@SuppressWarnings("ArrayRecordComponent") // Bulk bytes in transit, never copied or compared.
public record Chunk(byte[] records, long nextPosition) {}
