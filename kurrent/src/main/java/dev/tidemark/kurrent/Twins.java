package dev.tidemark.kurrent;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;

/** Converts between messages that the protocol declares twice, with the same fields. */
final class Twins {
  private Twins() {}

  static <T> T convert(Message message, com.google.protobuf.Parser<T> twin) {
    try {
      return twin.parseFrom(message.toByteString());
    } catch (InvalidProtocolBufferException e) {
      throw Failures.invalid("the request is malformed");
    }
  }
}
