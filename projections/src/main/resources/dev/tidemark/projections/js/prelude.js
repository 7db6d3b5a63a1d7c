// Installs the projection API in a fresh context, and returns the entry points that Script calls.
// Nothing is kept from one event to the next: state comes in and goes out as JSON text.
// The arguments after the first three are the other files of this folder.
(function (dialect, writeLog, writeEvent, builtins, checks, definition, effects, events, window) {
  'use strict';

  const { parse } = JSON;
  const kurrentDb = dialect === 'KURRENTDB';
  const tools = checks(dialect);
  const { toJson } = tools;
  const { Event, asInKurrentDb } = events(dialect);
  const it = definition(dialect, tools, window(tools));
  const { handlers, transforms } = it;
  const turn = { handling: false, deleted: false };
  let current;

  effects(tools, it, turn, writeLog, writeEvent);
  // The clock is the commit time of the current event, which every node agrees on.
  builtins(dialect, () => current?._field('created') ?? '1970-01-01T00:00:00Z');

  function rowOf(stateText) {
    let value = parse(stateText);
    for (const { transform, filter } of transforms) {
      if (filter !== undefined) {
        const passes = filter(value);
        if (kurrentDb ? passes !== true : !passes) return '';
      } else {
        const result = transform(value);
        if (result === null || (kurrentDb && result === undefined)) return '';
        if (result !== undefined) value = result;
      }
    }
    return toJson(value, 'the result of transformBy()');
  }

  // The functions that run for each event have a single return, at the end, because the
  // interpreter carries out an early return by throwing an exception.
  function handle(state, isNew) {
    turn.deleted = false;
    turn.handling = true;
    let result;
    try {
      const { onCreated, onRedacted } = it;
      const redacted = onRedacted !== undefined && current.redacted;
      const handler = redacted ? onRedacted : handlers.get(current.eventType) ?? it.any;
      if (isNew && onCreated !== undefined && current.eventType !== '$streamDeleted') {
        onCreated(state, current);
      }
      if (!kurrentDb || redacted || hasBody(current)) result = handler(state, current);
    } finally {
      turn.handling = false;
    }
    return result === undefined ? state : result;
  }

  // KurrentDB passes over an event that is declared as JSON and is blank.
  const hasBody = ({ isJson, bodyRaw, eventType }) =>
    !isJson || (bodyRaw ?? '').trim() !== '' || eventType === '$streamDeleted';

  // Returns the new state and, with transforms, a line break and the row. Each is empty if absent.
  // Transforms run for every event, or whether one fails would depend on where a batch ends.
  function stored(state, sharedText) {
    const absent = turn.deleted || (kurrentDb && (state ?? null) === null);
    const text = absent ? '' : toJson(state, 'the state');
    return transforms.length === 0 ? text
      : `${text}\n${absent ? '' : rowOf(sharedText === undefined ? text : `[${text},${sharedText}]`)}`;
  }

  // With $initShared, the shared state follows on a last line.
  function foldShared(state, isNew, sharedText) {
    const { initShared } = it;
    const shared = parse(sharedText ?? toJson(initShared(), 'the result of $initShared'));
    const pair = handle([state, shared], isNew);
    if (!Array.isArray(pair) || pair.length !== 2) {
      throw new TypeError('with $initShared, a handler returns [state, shared] or nothing');
    }
    const text = toJson(pair[1], 'the shared state');
    return `${stored(pair[0], kurrentDb ? text : undefined)}\n${text}`;
  }

  function firstState() {
    const { init } = it;
    const state = init === undefined ? {} : init();
    return kurrentDb && state === undefined ? undefined : parse(toJson(state, 'the result of $init'));
  }

  function fold(key, stateText, sharedText) {
    current.partition = key;
    const isNew = stateText === null;
    const state = isNew ? firstState() : parse(stateText);
    return it.initShared === undefined ? stored(handle(state, isNew))
      : foldShared(state, isNew, sharedText);
  }

  const isKey = (key) => typeof key === 'string' || typeof key === 'number';

  function keyText(key) {
    if (!isKey(key)) {
      throw new TypeError(
        `partitionBy() must give a string or a number, or an array of them, not ${typeof key}`);
    }
    if (typeof key === 'number' && dialect !== 'FIRST'
      && !(Math.abs(key) <= Number.MAX_SAFE_INTEGER)) {
      throw new RangeError(`partitionBy() gave the number ${key}, which may stand for several: `
        + `JavaScript is exact only up to ${Number.MAX_SAFE_INTEGER}. Write such ids as strings`);
    }
    const text = `${key}`;
    if (!text.isWellFormed()) {
      throw new TypeError('partitionBy() gave a key with half of a surrogate pair');
    }
    return text;
  }

  return {
    describe() {
      it.seal();
      if (!it.defined) return null;
      return {
        ...it.selection,
        includesLinks: it.includesLinks,
        types: [...handlers.keys()],
        any: it.any !== undefined,
        redacted: it.onRedacted !== undefined,
        partitioning: it.partitioning,
        transformed: transforms.length > 0,
        shared: it.initShared !== undefined,
        indexes: it.indexes,
        output: it.writesResults ? it.resultStream ?? '' : null,
        keyOutput: it.keyResultStream ?? null,
        windows: it.windows ?? null,
      };
    },

    step(stream, type, revision, position, isJson, body, field, key, stateText, sharedText) {
      current = new Event(stream, type, revision, position, isJson, body, field);
      if (kurrentDb) current = asInKurrentDb(current, it.category);
      return fold(key, stateText, sharedText);
    },

    // With partitionBy, Java needs the keys before it can find their states. The first key's fold
    // can then use the event as it is parsed already.
    keysOf(stream, type, revision, position, isJson, body, field) {
      current = new Event(stream, type, revision, position, isJson, body, field);
      if (kurrentDb) current = asInKurrentDb(current, it.category);
      const { partitioner } = it;
      const given = partitioner(current) ?? [];
      const keys = kurrentDb && !isKey(given) ? [] : given;
      return Array.isArray(keys) ? Array.from(keys, keyText) : keyText(keys);
    },

    fold,

    forget() {
      current = undefined;
    },
  };
})
