package dev.tidemark.app.internal;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.tidemark.app.event.Erased;
import dev.tidemark.app.event.Redacted;
import dev.tidemark.app.event.UndecodableEventException;
import dev.tidemark.v1.Event;
import java.io.IOException;
import java.util.List;

/** Converts the stored events that erasures leave behind. */
public final class ErasureCodec {
  public static final String NOTICE = "$erasure";

  private static final ObjectMapper NOTICES =
      Json.LENIENT.copy().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

  private ErasureCodec() {}

  public static Redacted redacted(Event event) {
    return new Redacted(event.getType(), List.copyOf(event.getTagsList()));
  }

  public static Erased notice(Event event) {
    try {
      return NOTICES.readValue(event.getData().toByteArray(), Erased.class);
    } catch (IOException e) {
      throw new UndecodableEventException(
          event.getPosition(),
          event.getStream(),
          event.getType(),
          Json.fieldOf(e),
          Json.reasonOf(e),
          e);
    }
  }
}
