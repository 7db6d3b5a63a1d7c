package dev.tidemark.kurrent;

import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Receipt;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.AppendReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.AppendResp;
import java.util.concurrent.CompletableFuture;

/** One Append call. */
final class AppendCall extends GatheringCall<AppendReq, AppendResp> {
  AppendCall(Room room, StreamObserver<AppendResp> observer) {
    super(room, observer);
  }

  @Override
  void gather(AppendReq message) {
    if (message.hasProposedMessage()) {
      AppendReq.ProposedMessage event = message.getProposedMessage();
      draft.add(
          Events.proposed(
              event.getId(), event.getMetadataMap(), event.getCustomMetadata(), event.getData()));
    } else if (draft.isEmpty()) {
      AppendReq.Options o = message.getOptions();
      draft.begin(
          StreamNames.writable(StreamNames.of(o.getStreamIdentifier())),
          Expected.of(o.hasRevision(), o.getRevision(), o.hasNoStream(), o.hasStreamExists()));
    } else {
      throw Failures.invalid("after its options, an append has only events");
    }
  }

  @Override
  CompletableFuture<AppendResp> commit() {
    return Writes.commit(caller, draft)
        .handle(
            (receipt, failure) -> {
              if (failure == null) {
                return success(receipt);
              } else if (Refused.errorOf(failure).hasConflict()) {
                return wrongVersion(Refused.errorOf(failure).getConflict());
              }
              throw Failures.passOn(failure);
            });
  }

  private static AppendResp success(Receipt receipt) {
    var success = AppendResp.Success.newBuilder();
    if (receipt.getRevisions(0) < 0) {
      success.setNoStream(Events.EMPTY);
    } else {
      success.setCurrentRevision(receipt.getRevisions(0));
    }
    if (receipt.getPosition() == 0) {
      success.setNoPosition(Events.EMPTY);
    } else {
      success.setPosition(
          AppendResp.Position.newBuilder()
              .setCommitPosition(receipt.getPosition())
              .setPreparePosition(receipt.getPosition()));
    }
    return AppendResp.newBuilder().setSuccess(success).build();
  }

  private static AppendResp wrongVersion(Conflict conflict) {
    var wrong = AppendResp.WrongExpectedVersion.newBuilder();
    if (conflict.hasActualRevision()) {
      wrong
          .setCurrentRevision(conflict.getActualRevision())
          .setCurrentRevision2060(conflict.getActualRevision());
    } else {
      wrong.setCurrentNoStream(Events.EMPTY).setNoStream2060(Events.EMPTY);
    }
    long expected = Expected.of(conflict.getExpected());
    if (expected == Expected.ANY) {
      wrong.setExpectedAny(Events.EMPTY).setAny2060(Events.EMPTY);
    } else if (expected == Expected.EXISTS) {
      wrong.setExpectedStreamExists(Events.EMPTY).setStreamExists2060(Events.EMPTY);
    } else if (expected == Expected.NO_STREAM) {
      wrong.setExpectedNoStream(Events.EMPTY);
    } else {
      wrong.setExpectedRevision(expected).setExpectedRevision2060(expected);
    }
    return AppendResp.newBuilder().setWrongExpectedVersion(wrong).build();
  }
}
