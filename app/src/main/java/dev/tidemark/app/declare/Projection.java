package dev.tidemark.app.declare;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.app.DeclarationException;
import java.io.IOException;
import java.io.InputStream;

/** A JavaScript projection, which the server runs. A new version is built beside the old one. */
public final class Projection implements Declaration {
  private final String name;
  private final String source;
  private final int version;
  private final boolean noPersonalData;

  private Projection(String name, String source, int version, boolean noPersonalData) {
    this.noPersonalData = noPersonalData;
    this.name = name;
    this.source = source;
    this.version = version;
  }

  /** A byte order mark, and the kind of line ends, make no difference. */
  public static Projection named(String name, String source) {
    return new Projection(
        name, source.replaceFirst("^\\x{FEFF}", "").replace("\r\n", "\n"), 1, false);
  }

  /** With the source in a UTF-8 file on the class path, such as {@code projections/totals.js}. */
  public static Projection fromResource(String name, String resource) {
    try (InputStream in =
        Thread.currentThread().getContextClassLoader().getResourceAsStream(resource)) {
      if (in == null) {
        throw new DeclarationException(
            "projection \"" + name + "\": the class path has no " + resource);
      }
      return named(name, new String(in.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw new DeclarationException("projection \"" + name + "\": cannot read " + resource, e);
    }
  }

  @Override
  public String name() {
    return name;
  }

  /** See {@link Declaration}. */
  public Projection version(int version) {
    return new Projection(name, source, version, noPersonalData);
  }

  /**
   * Says that its rows and emitted events hold no personal data, so that erasures leave them alone.
   */
  public Projection withoutPersonalData() {
    return new Projection(name, source, version, true);
  }

  dev.tidemark.v1.Projection request() {
    return dev.tidemark.v1.Projection.newBuilder()
        .setName(name)
        .setSource(source)
        .setNoPersonalData(noPersonalData)
        .setDeclaration(Definitions.declaration(version, source.strip(), noPersonalData))
        .build();
  }
}
