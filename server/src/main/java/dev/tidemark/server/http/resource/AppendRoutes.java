package dev.tidemark.server.http.resource;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.tidemark.node.api.Errors;
import dev.tidemark.runtime.IdSource;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.server.http.exchange.Responses;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.AwaitRequest;
import dev.tidemark.v1.Expectation;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.PoliciesGrpc;
import dev.tidemark.v1.StreamWrite;
import dev.tidemark.v1.StreamsGrpc;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Appends to a stream, and waits for a policy. */
final class AppendRoutes {
  private static final String KEY_HEADER = "Idempotency-Key";
  private static final int MAX_KEY_CHARS = 255;

  private final ApiCalls calls;
  private final IdSource ids;

  AppendRoutes(ApiCalls calls, IdSource ids) {
    this.calls = calls;
    this.ids = ids;
  }

  Reply append(Request request) {
    Fields query = request.query;
    var write = StreamWrite.newBuilder().setStream(request.variable(0));
    query.text("expect").map(AppendRoutes::expectation).ifPresent(write::setExpectation);
    var append = AppendRequest.newBuilder().addAllReturning(query.texts("return"));
    query.name("policy").ifPresent(append::setPolicy);
    query.duration("timeout").ifPresent(append::setTimeout);
    query.name("caused_by").ifPresent(append::setCausedBy);

    Optional<String> key = request.header(KEY_HEADER);
    if (key.filter(text -> text.isEmpty() || text.length() > MAX_KEY_CHARS).isPresent()) {
      throw Errors.invalid(KEY_HEADER, KEY_HEADER + " must have 1 to " + MAX_KEY_CHARS + " bytes");
    }
    String body = request.body(Responses.JSON).stripLeading();
    for (String json : body.startsWith("[") ? JsonParts.items("the body", body) : List.of(body)) {
      int index = write.getEventsCount();
      Fields fields = Fields.ofJson("an event", json);
      String id =
          fields
              .text("id")
              .orElseGet(
                  () ->
                      key.map(text -> idOf(text, write.getStream(), index))
                          .orElseGet(ids::next)
                          .toString());
      write.addEvents(event(fields).setId(id));
    }
    // A client that repeats a request may have read the stream again, and expect its own write.
    append.setRepeatsById(key.isPresent()).addWrites(write);
    return Reply.of(
        calls,
        StreamsGrpc.getAppendMethod(),
        append.build(),
        append.getReturningCount() > 0 ? Outcomes::withRows : Outcomes::of);
  }

  Reply await(Request request) {
    Fields query = request.query;
    var await = AwaitRequest.newBuilder().setPolicy(request.variable(0));
    query.duration("timeout").ifPresent(await::setTimeout);
    query.name("caused_by").ifPresent(await::setCausedBy);
    await.setPosition(query.number("position").orElseThrow(() -> Fields.missing("position")));
    return Reply.of(calls, PoliciesGrpc.getAwaitMethod(), await.build(), Outcomes::of);
  }

  /** Stored ids come from this, so a change would have a repeated request written again. */
  private static UUID idOf(String key, String stream, int index) {
    return UUID.nameUUIDFromBytes((index + "\n" + stream + "\n" + key).getBytes(UTF_8));
  }

  private static Expectation expectation(String text) {
    var expectation = Expectation.newBuilder();
    switch (text) {
      case "any" -> {}
      case "none" -> expectation.setExists(false);
      case "exists" -> expectation.setExists(true);
      default ->
          expectation.setRevision(Fields.number("expect", text, "any, none, exists or a revision"));
    }
    return expectation.build();
  }

  private static NewEvent.Builder event(Fields fields) {
    var event = NewEvent.newBuilder().addAllTags(fields.texts("tags"));
    Optional<String> type = fields.text("type");
    Optional<String> contentType = fields.name("content_type");
    Optional<ByteString> data = bytes(fields, "data", fields.verbatim("data"));
    bytes(fields, "metadata", fields.raw("metadata")).ifPresent(event::setMetadata);
    fields.time("event_time").ifPresent(event::setEventTime);
    fields.refuseUnknown();
    if (fields.verbatim("data").isPresent()
        && contentType.filter(name -> !name.contains("json")).isPresent()) {
      throw Errors.invalid("data", "data is JSON: for another content_type, give data_base64");
    }
    contentType.ifPresent(event::setContentType);
    return event
        .setType(type.orElseThrow(() -> Fields.missing("type")))
        .setData(data.orElseThrow(() -> Fields.missing("data")));
  }

  private static Optional<ByteString> bytes(Fields fields, String name, Optional<String> inline) {
    String encodedName = name + "_base64";
    Optional<String> encoded = fields.text(encodedName);
    if (encoded.isEmpty()) {
      return inline.map(ByteString::copyFromUtf8);
    } else if (inline.isPresent()) {
      throw Errors.invalid(name, name + " and " + encodedName + " cannot go together");
    }
    try {
      return Optional.of(ByteString.copyFrom(Base64.getDecoder().decode(encoded.get())));
    } catch (IllegalArgumentException e) {
      throw Errors.invalid(encodedName, encodedName + " is not Base64: " + e.getMessage());
    }
  }
}
