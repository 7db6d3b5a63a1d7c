package dev.tidemark.projections.window;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.WindowRule;
import dev.tidemark.projections.store.KeyBytes;
import dev.tidemark.projections.store.PendingChanges;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Lays out what a windowed projection keeps beside its rows. An entry's key begins with its kind:
 *
 * <ul>
 *   <li>{@code c}: the {@link WindowClock}
 *   <li>{@code l}: the watermark at a leap of commit time, while that leap is unconfirmed
 *   <li>{@code m}, key, time, position: an event that a window may have to fold again
 *   <li>{@code t}, time, end, key: when a window is to be closed or, once it is, to expire
 *   <li>{@code w}, key, end: a {@link KeyWindow}
 * </ul>
 */
record WindowTable(PendingChanges pending, WindowRule rule, List<String> indexes) {
  static final byte[] CLOCK = {'c'};

  private static final byte[] LEAP = {'l'};
  private static final byte[] NOTHING = {};

  /** A window, and the time at which something is due for it. */
  record Timer(long time, long end, String key) {
    byte[] entryKey() {
      return KeyBytes.concat(
          KeyBytes.concat(timerPrefix(time), KeyBytes.ordered(end)), key.getBytes(UTF_8));
    }
  }

  /** An event of a key. */
  record Member(long time, long position) {}

  OptionalLong watermarkAtLeap() {
    byte[] windowEntry = pending.windowEntry(LEAP);
    return windowEntry == null
        ? OptionalLong.empty()
        : OptionalLong.of(KeyBytes.orderedAt(windowEntry, 0));
  }

  void setWatermarkAtLeap(OptionalLong watermark) throws ScriptFailure {
    pending.putWindowEntry(
        LEAP, watermark.isPresent() ? KeyBytes.ordered(watermark.getAsLong()) : null);
  }

  @Nullable KeyWindow window(String key, long end) {
    byte[] windowEntry = pending.windowEntry(prefix('w', key, end));
    return windowEntry == null ? null : decode(key, end, ByteBuffer.wrap(windowEntry));
  }

  /** The key's first window that ends after {@code after}, and no later than {@code through}. */
  @Nullable KeyWindow firstEnding(String key, long after, long through) {
    byte[] found =
        pending.firstWindowEntry(
            prefix('w', key, after + 1), KeyBytes.after(prefix('w', key, through)));
    return found == null ? null : window(key, KeyBytes.orderedAt(found, found.length - Long.BYTES));
  }

  /** Replaces a window, its row and its timer. Either may be null. */
  void replace(@Nullable KeyWindow before, @Nullable KeyWindow after, WindowClock clock)
      throws ScriptFailure {
    Timer was = before == null ? null : timerOf(before);
    Timer is = after == null ? null : timerOf(after);
    if (before != null && (after == null || after.end() != before.end())) {
      pending.putWindowEntry(prefix('w', before.key(), before.end()), null);
    }
    if (before != null && (after == null || after.start() != before.start())) {
      setRow(before.rowKey(rule), null);
    }
    if (was != null && !was.equals(is)) {
      pending.putWindowEntry(was.entryKey(), null);
    }
    if (is != null && !is.equals(was)) {
      pending.putWindowEntry(is.entryKey(), NOTHING);
      clock.nextTimer = Math.min(clock.nextTimer, is.time());
    }
    if (after != null) {
      pending.putWindowEntry(prefix('w', after.key(), after.end()), encode(after));
      setRow(after.rowKey(rule), after.row(rule));
    }
  }

  private void setRow(String key, @Nullable String row) throws ScriptFailure {
    pending.put(pending.get(key), KeyState.plain(key, row), indexes);
  }

  private Timer timerOf(KeyWindow window) {
    return new Timer(
        window.closed() ? window.end() + rule.keep() : window.end(), window.end(), window.key());
  }

  @Nullable Timer firstTimer(long from) {
    return timerFrom(timerPrefix(from));
  }

  @Nullable Timer firstTimer(Timer from) {
    return timerFrom(from.entryKey());
  }

  @Nullable Timer timerAfter(Timer passed) {
    return timerFrom(KeyBytes.after(passed.entryKey()));
  }

  private @Nullable Timer timerFrom(byte[] from) {
    byte[] found = pending.firstWindowEntry(from, new byte[] {'t' + 1});
    int keyAt = 1 + 2 * Long.BYTES;
    return found == null
        ? null
        : new Timer(
            KeyBytes.orderedAt(found, 1),
            KeyBytes.orderedAt(found, 1 + Long.BYTES),
            new String(found, keyAt, found.length - keyAt, UTF_8));
  }

  void setMember(String key, Member member, boolean present) throws ScriptFailure {
    pending.putWindowEntry(memberKey(key, member), present ? NOTHING : null);
  }

  /** Up to {@code max} of the key's events with times from {@code start}, and below {@code end}. */
  List<Member> members(String key, long start, long end, int max) {
    var members = new ArrayList<Member>();
    byte[] to = prefix('m', key, end);
    byte[] found = pending.firstWindowEntry(prefix('m', key, start), to);
    while (found != null && members.size() < max) {
      members.add(
          new Member(
              KeyBytes.orderedAt(found, found.length - 2 * Long.BYTES),
              KeyBytes.orderedAt(found, found.length - Long.BYTES)));
      found = pending.firstWindowEntry(KeyBytes.after(found), to);
    }
    return members;
  }

  private static byte[] memberKey(String key, Member member) {
    return KeyBytes.concat(prefix('m', key, member.time()), KeyBytes.ordered(member.position()));
  }

  private static byte[] timerPrefix(long time) {
    return KeyBytes.concat(new byte[] {'t'}, KeyBytes.ordered(time));
  }

  private static byte[] prefix(char kind, String key, long time) {
    byte[] text = key.getBytes(UTF_8);
    return ByteBuffer.allocate(1 + Short.BYTES + text.length + Long.BYTES)
        .put((byte) kind)
        .putShort((short) text.length)
        .put(text)
        .put(KeyBytes.ordered(time))
        .array();
  }

  /** The state comes last, followed by a line break and what is shown, if that is not the same. */
  private static byte[] encode(KeyWindow window) {
    String state = Objects.requireNonNull(window.state());
    byte[] text =
        (state.equals(window.shown())
                ? state
                : state + "\n" + Objects.requireNonNullElse(window.shown(), ""))
            .getBytes(UTF_8);
    ByteBuffer out =
        ByteBuffer.allocate(
            Long.BYTES
                + 1
                + 2 * Integer.BYTES
                + 2 * Long.BYTES * window.results().size()
                + text.length);
    out.putLong(window.start())
        .put((byte) (window.closed() ? 1 : 0))
        .putInt(window.revision())
        .putInt(window.results().size());
    window
        .results()
        .forEach(
            id -> out.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits()));
    return out.put(text).array();
  }

  private static KeyWindow decode(String key, long end, ByteBuffer in) {
    long start = in.getLong();
    boolean closed = in.get() != 0;
    int revision = in.getInt();
    var results = new ArrayList<UUID>();
    for (int left = in.getInt(); left > 0; left--) {
      results.add(new UUID(in.getLong(), in.getLong()));
    }
    String[] text = UTF_8.decode(in).toString().split("\n", -1);
    String shown = text[text.length - 1];
    return new KeyWindow(
        key, start, end, closed, revision, results, text[0], shown.isEmpty() ? null : shown);
  }
}
