package dev.tidemark.kurrent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.v1.MemberRequest.Answer.Verdict;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class UnansweredTest {
  private final Unanswered member = new Unanswered();
  private final UUID id = UUID.randomUUID();

  @Test
  void theAnswerToARepeatedDeliveryDoesNotSettleAnotherEventWithItsId() {
    member.delivered(id, 1);
    member.delivered(id, 1);
    assertThat(ack()).isEqualTo(new Unanswered.Settled(Verdict.ACK, Set.of(1L)));

    member.delivered(id, 2);

    assertThat(ack()).isNull();
    assertThat(ack()).isEqualTo(new Unanswered.Settled(Verdict.ACK, Set.of(1L, 2L)));
    assertThat(ack()).isNull();
  }

  private Unanswered.Settled ack() {
    return member.answer(id, Verdict.ACK);
  }
}
