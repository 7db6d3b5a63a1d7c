package dev.tidemark.client;

import dev.tidemark.client.internal.Digests;
import dev.tidemark.client.internal.LogNames;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamWrite;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * One application's streams, spread over several logs by a hash of their names. It is thread-safe.
 *
 * <p>Every guarantee about one stream holds. Whatever involves several streams holds only among
 * those of one log: order, atomic appends, conditions, projections and policies. The set of logs
 * must never change, since nothing moves a stream to the log in which it would then be looked for.
 */
public final class Spread {
  private static final List<String> SIDE_PREFIXES =
      List.of("$$", "$schedules-", "$snapshots-", "$erasures-");

  private final TidemarkClient client;
  private final List<String> logs;

  Spread(TidemarkClient client, List<String> logs) {
    logs.forEach(LogNames::checked);
    if (logs.isEmpty() || Set.copyOf(logs).size() < logs.size()) {
      throw new IllegalArgumentException(
          "a spread needs one or more logs, each named once, not " + logs);
    }
    this.client = client;
    this.logs = List.copyOf(logs);
  }

  /**
   * The client of the log that holds a stream. That is the log with the greatest SHA-256 of the
   * UTF-8 of its name, a line feed and the stream's name, compared as unsigned bytes. A stream's
   * metadata, schedules, snapshots and erasure notices go with it. This rule never changes.
   *
   * @throws IllegalArgumentException for a stream of the system's, which every log has its own of
   */
  public TidemarkClient clientOf(String stream) {
    String subject = subjectOf(stream);
    String chosen = "";
    byte[] greatest = {};
    for (String log : logs) {
      byte[] score = Digests.sha256(log + "\n" + subject);
      if (Arrays.compareUnsigned(score, greatest) > 0) {
        greatest = score;
        chosen = log;
      }
    }
    return client.log(chosen);
  }

  /** The client of each log, for what has to be done in all: definitions and subscriptions. */
  public List<TidemarkClient> clients() {
    return logs.stream().map(client::log).toList();
  }

  /**
   * As {@link TidemarkClient#append}, in the log of the append's streams.
   *
   * @throws IllegalArgumentException if they are in different logs, or it has a condition
   */
  public Receipt append(Append append) {
    return clientOf(append.message).append(append);
  }

  /** As {@link #append}. */
  public CompletableFuture<Receipt> appendAsync(Append append) {
    return clientOf(append.message).appendAsync(append);
  }

  /**
   * As {@link TidemarkClient#read}, in the log of the stream.
   *
   * @throws IllegalArgumentException for {@link Read#all}, since the logs have no common order
   */
  public List<Event> read(Read read) {
    if (read.message.getStream().isEmpty()) {
      throw new IllegalArgumentException(
          "the logs of a spread have no common order: read each of its clients()");
    }
    return clientOf(read.message.getStream()).read(read);
  }

  private TidemarkClient clientOf(AppendRequest append) {
    if (append.hasCondition()) {
      throw new IllegalArgumentException(
          "a condition would see only one log of the spread. If that is enough, append through clientOf(stream)");
    }
    String first = streamOf(append.getWrites(0));
    TidemarkClient chosen = clientOf(first);
    for (StreamWrite write : append.getWritesList().subList(1, append.getWritesCount())) {
      String log = clientOf(streamOf(write)).logName();
      if (!log.equals(chosen.logName())) {
        throw new IllegalArgumentException(
            "an append is atomic only within one log, but \"%s\" is in log \"%s\" and \"%s\" in \"%s\""
                .formatted(first, chosen.logName(), streamOf(write), log));
      }
    }
    return chosen;
  }

  private static String streamOf(StreamWrite write) {
    return switch (write.getScheduleChangeCase()) {
      case PUT_SCHEDULE -> write.getPutSchedule().getStream();
      case CANCEL_SCHEDULE -> write.getCancelSchedule().getStream();
      case SCHEDULECHANGE_NOT_SET -> write.getStream();
    };
  }

  private static String subjectOf(String stream) {
    String subject = stream;
    while (subject.startsWith("$")) {
      String prefix =
          SIDE_PREFIXES.stream()
              .filter(subject::startsWith)
              .findAny()
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(
                          "every log has its own \""
                              + stream
                              + "\": use each of the spread's clients()"));
      subject = subject.substring(prefix.length());
    }
    return subject;
  }
}
