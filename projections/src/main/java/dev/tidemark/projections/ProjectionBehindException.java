package dev.tidemark.projections;

/** A projection cannot give state as recent as was asked for, and will not by merely running. */
public final class ProjectionBehindException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String name;
  private final long position;

  ProjectionBehindException(String name, long position, String problem) {
    super("projection \"" + name + "\" " + problem);
    this.name = name;
    this.position = position;
  }

  static ProjectionBehindException gone(String name) {
    return new ProjectionBehindException(name, 0, "was deleted, reset or replaced");
  }

  public String name() {
    return name;
  }

  /** Its progress on this node. */
  public long position() {
    return position;
  }
}
