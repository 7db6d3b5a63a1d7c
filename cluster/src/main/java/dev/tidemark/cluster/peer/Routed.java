package dev.tidemark.cluster.peer;

import com.google.protobuf.CodedOutputStream;
import dev.tidemark.cluster.proto.Route;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A call for a log other than "default". On the wire, the route and its length come first. */
@SuppressWarnings("ArrayRecordComponent") // The body is handed over, not shared.
record Routed(Route route, byte[] body) {
  static Routed decode(byte[] bytes) throws IOException {
    var in = new ByteArrayInputStream(bytes);
    Route route = Route.parseDelimitedFrom(in);
    if (route == null) {
      throw new IOException("the call names no log");
    }
    return new Routed(route, in.readAllBytes());
  }

  byte[] encode() {
    var bytes = new byte[CodedOutputStream.computeMessageSizeNoTag(route) + body.length];
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    try {
      out.writeMessageNoTag(route);
      out.writeRawBytes(body);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes;
  }
}
