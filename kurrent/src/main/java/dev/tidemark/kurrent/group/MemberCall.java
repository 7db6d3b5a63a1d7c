package dev.tidemark.kurrent.group;

import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.call.Reply;
import dev.tidemark.kurrent.call.StreamRelay;
import dev.tidemark.kurrent.convert.DuplicateMessages;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.kurrent.convert.NodeAddress;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.MemberRequest;
import dev.tidemark.v1.MemberRequest.Answer;
import dev.tidemark.v1.MemberRequest.Answer.Verdict;
import dev.tidemark.v1.MemberResponse;
import io.grpc.StatusRuntimeException;
import io.grpc.SynchronizationContext;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.ReadReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.ReadResp;
import io.kurrent.dbclient.proto.shared.Shared;
import java.util.EnumMap;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One consumer of a persistent subscription. */
final class MemberCall implements StreamObserver<ReadReq> {
  static final int MAX_IN_FLIGHT = 8192;

  private final Caller caller;
  private final Reply<ReadResp> reply;
  private final UnansweredEvents unanswered = new UnansweredEvents();

  /**
   * Runs sends to the group one at a time. A lock could deadlock with the native call's callbacks.
   */
  private final SynchronizationContext sending;

  private boolean opened;

  // Only tasks that run in `sending` use these two.
  private @Nullable Joined joined;
  private boolean left;

  MemberCall(Caller caller, Reply<ReadResp> reply) {
    this.caller = caller;
    this.reply = reply;
    sending = new SynchronizationContext((thread, failure) -> reply.fail(failure));
  }

  @Override
  public void onNext(ReadReq request) {
    try {
      if (request.hasOptions() == opened) {
        throw KurrentErrors.invalid("a consumer sends its options first, and only then");
      } else if (request.hasOptions()) {
        opened = true;
        join(request.getOptions());
      } else if (request.hasAck()) {
        answer(request.getAck().getIdsList(), Verdict.ACK, "");
      } else if (request.hasNack() && request.getNack().getAction() != ReadReq.Nack.Action.Stop) {
        ReadReq.Nack nack = request.getNack();
        answer(nack.getIdsList(), verdict(nack.getAction()), nack.getReason());
      }
    } catch (StatusRuntimeException refused) {
      reply.fail(refused);
    }
  }

  private static Verdict verdict(ReadReq.Nack.Action action) {
    return switch (action) {
      case Park -> Verdict.PARK;
      case Skip -> Verdict.SKIP;
      default -> Verdict.RETRY;
    };
  }

  private void join(ReadReq.Options options) {
    GroupKey key =
        GroupKey.of(options.hasAll(), options.getStreamIdentifier(), options.getGroupName());
    var join =
        MemberRequest.Join.newBuilder()
            .setMaxInFlight(Math.max(0, Math.min(options.getBufferSize(), MAX_IN_FLIGHT)))
            .setMember(caller.connectionName());
    reply.when(
        () -> key.find(caller),
        info ->
            sending.execute(
                () -> {
                  if (!left) {
                    joined = new Joined(info.getGroup(), options.getUuidOption().hasString());
                    join.setGroup(info.getGroup().getName());
                    joined.start(MemberRequest.newBuilder().setJoin(join).build());
                  }
                }));
  }

  private void answer(List<Shared.UUID> ids, Verdict verdict, String reason) {
    var answers = new EnumMap<Verdict, Answer.Builder>(Verdict.class);
    for (Shared.UUID id : ids) {
      UnansweredEvents.Settled settled = unanswered.answer(EventConversion.uuid(id), verdict);
      if (settled != null) {
        answers
            .computeIfAbsent(
                settled.verdict(), given -> Answer.newBuilder().setVerdict(given).setReason(reason))
            .addAllPositions(settled.positions());
      }
    }
    sending.execute(
        () -> {
          if (joined != null) {
            for (Answer.Builder answer : answers.values()) {
              joined.call.sendMessage(MemberRequest.newBuilder().setAnswer(answer).build());
            }
          }
        });
  }

  /** The native call is cancelled with the client's. */
  @Override
  public void onError(Throwable failure) {}

  @Override
  public void onCompleted() {
    sending.execute(
        () -> {
          left = true;
          if (joined == null) {
            reply.complete();
          } else {
            joined.call.halfClose();
          }
        });
  }

  private final class Joined extends StreamRelay<MemberRequest, MemberResponse, ReadResp> {
    private final GroupKey key;
    private final boolean resolveLinks;
    private final boolean textIds;
    private boolean confirmed;

    Joined(Group group, boolean textIds) {
      super(MemberCall.this.reply, caller.open(GroupsGrpc.getJoinMethod()));
      this.textIds = textIds;
      key = GroupKey.of(group);
      resolveLinks = group.getResolveLinks();
    }

    @Override
    public void translate(MemberResponse message) {
      if (!confirmed) {
        confirmed = true;
        this.reply.send(
            ReadResp.newBuilder()
                .setSubscriptionConfirmation(
                    ReadResp.SubscriptionConfirmation.newBuilder()
                        .setSubscriptionId(key.toString()))
                .build());
      }
      for (MemberResponse.Item item : message.getItemsList()) {
        unanswered.delivered(
            UUID.fromString(item.getEvent().getId()), item.getEvent().getPosition());
      }
      for (MemberResponse.Item item : message.getItemsList()) {
        ReadResp.ReadEvent event =
            DuplicateMessages.convert(
                EventConversion.read(item.getEvent(), resolveLinks, textIds),
                ReadResp.ReadEvent.parser());
        this.reply.send(
            ReadResp.newBuilder()
                .setEvent(event.toBuilder().setRetryCount(item.getRetries()))
                .build());
      }
    }

    @Override
    public RuntimeException explain(RuntimeException failure) {
      Error error = NativeCallException.errorOf(failure);
      if (!error.getLeaderAddress().isEmpty()) {
        return KurrentErrors.notLeader(
            NodeAddress.parse(error.getLeaderAddress()), caller.isPython());
      }
      return switch (error.getReason()) {
        case UNKNOWN_PROPAGATOR -> key.doesNotExist();
        case LIMIT_EXCEEDED -> key.full();
        case DETACHED -> key.dropped(error.getMessage());
        default -> failure;
      };
    }
  }
}
