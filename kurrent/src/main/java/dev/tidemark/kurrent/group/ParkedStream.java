package dev.tidemark.kurrent.group;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.protobuf.ByteString;
import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.call.Reply;
import dev.tidemark.kurrent.call.Steps;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.ExpectedRevision;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.kurrent.read.ReadOptions;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.GroupInfo;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.PoisonRequest;
import dev.tidemark.v1.PropagatorRequest;
import dev.tidemark.v1.PropagatorsGrpc;
import dev.tidemark.v1.ReadRequest;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Shows a group's parked events as KurrentDB's stream of links to them. It is not stored: its
 * revisions number the events that are parked now, from 0.
 */
public final class ParkedStream {
  private final Caller caller;
  private final GroupInfo info;
  private final List<PoisonEvent> parked;

  private ParkedStream(Caller caller, GroupInfo info, List<PoisonEvent> parked) {
    this.caller = caller;
    this.info = info;
    this.parked = parked;
  }

  /** The stream of a group that does not exist is empty. */
  private static CompletableFuture<ParkedStream> find(Caller caller, String stream) {
    return GroupKey.list(caller)
        .thenCompose(
            all ->
                all.stream()
                    .filter(
                        info -> GroupKey.of(info.getGroup()).systemStream("parked").equals(stream))
                    .findFirst()
                    .map(info -> of(caller, info))
                    .orElseGet(
                        () ->
                            completedFuture(
                                new ParkedStream(
                                    caller, GroupInfo.getDefaultInstance(), List.of()))));
  }

  private static CompletableFuture<ParkedStream> of(Caller caller, GroupInfo info) {
    return caller
        .callUnary(
            PropagatorsGrpc.getListPoisonMethod(),
            PropagatorRequest.newBuilder().setName(info.getGroup().getName()).build())
        .thenApply(
            poison ->
                new ParkedStream(
                    caller,
                    info,
                    poison.getEventsList().stream()
                        .filter(event -> event.getState() == PoisonEvent.State.PARKED)
                        .toList()));
  }

  public static void read(Caller caller, ReadOptions wanted, Reply<ReadResp> reply) {
    reply.when(
        () -> find(caller, wanted.stream()).thenCompose(stream -> stream.send(wanted, reply)),
        sent -> reply.complete());
  }

  private CompletableFuture<Boolean> send(ReadOptions wanted, Reply<ReadResp> reply) {
    if (parked.isEmpty()) {
      reply.send(
          ReadResp.newBuilder()
              .setStreamNotFound(
                  ReadResp.StreamNotFound.newBuilder()
                      .setStreamIdentifier(StreamNames.identifier(wanted.stream())))
              .build());
    }
    boolean backwards =
        wanted.given().getReadDirection() == ReadReq.Options.ReadDirection.Backwards;
    long from = Math.max(0, wanted.at());
    List<Integer> revisions =
        IntStream.range(0, parked.size())
            .map(i -> backwards ? parked.size() - 1 - i : i)
            .filter(revision -> backwards ? revision <= from : revision >= from)
            .limit(ReadOptions.unsigned(wanted.given().getCount()))
            .boxed()
            .toList();
    return Steps.forEach(
        revisions,
        revision -> reply.whenReady().thenCompose(ready -> sendLink(revision, wanted, reply)));
  }

  /** Sends nothing for an event that has been removed. */
  private CompletableFuture<Boolean> sendLink(
      int revision, ReadOptions wanted, Reply<ReadResp> reply) {
    PoisonEvent poison = parked.get(revision);
    String metadata =
        JsonNodeFactory.instance.objectNode().put("reason", poison.getError()).toString();
    UUID id =
        UUID.nameUUIDFromBytes((wanted.stream() + " " + poison.getPosition()).getBytes(UTF_8));
    return caller.read(
        ReadRequest.newBuilder()
            .setFrom(poison.getPosition())
            .setThrough(poison.getPosition())
            .setResolveLinks(info.getGroup().getResolveLinks()),
        event -> {
          Event target = event.hasTarget() ? event.getTarget() : event;
          Event.Builder link =
              Event.newBuilder()
                  .setId(id.toString())
                  .setStream(wanted.stream())
                  .setRevision(revision)
                  .setPosition(event.getPosition())
                  .setCommitTime(event.getCommitTime())
                  .setType(EventConversion.LINK)
                  .setData(ByteString.copyFromUtf8(target.getRevision() + "@" + target.getStream()))
                  .setMetadata(ByteString.copyFromUtf8(metadata));
          if (wanted.given().getResolveLinks()) {
            link.setTarget(target);
          }
          reply.send(wanted.response(link.build()));
          return true;
        });
  }

  /**
   * Gives up on every parked event. Gives the group's position, since nothing is written to the
   * log.
   */
  public static CompletableFuture<Long> delete(Caller caller, String stream, long expected) {
    return find(caller, stream)
        .thenCompose(
            found -> {
              long last = found.parked.size() - 1L;
              if (expected != last
                  && expected != ExpectedRevision.ANY
                  && (expected != ExpectedRevision.EXISTS || last < 0)) {
                throw NativeCallException.conflict(stream, expected, last);
              }
              return Steps.forEach(found.parked, found::skip)
                  .thenApply(done -> found.info.getPropagator().getPosition());
            });
  }

  private CompletableFuture<?> skip(PoisonEvent event) {
    return caller.callUnary(
        PropagatorsGrpc.getSkipMethod(),
        PoisonRequest.newBuilder()
            .setName(info.getGroup().getName())
            .setPosition(event.getPosition())
            .build());
  }
}
