// Installs the projection API in a fresh context, and returns the entry points that Script calls.
// Nothing is kept from one event to the next: state comes in and goes out as JSON text.
(function (writeLog, writeEvent) {
  'use strict';

  const { parse, stringify } = JSON;
  const handlers = new Map();
  const transforms = [];
  const indexes = [];
  let selection, init, initShared, any, onRedacted, partitioner, windows, output;
  let partitioning = 'NONE';
  let defined = false;
  let sealed = false;
  let current;
  let handling = false;
  let deleted = false;

  // This has a single return, at the end, because the interpreter carries out an early return by
  // throwing an exception.
  function parseField(text, name) {
    let value = null;
    try {
      if (text !== '') value = parse(text);
    } catch (error) {
      if (error instanceof SyntaxError) {
        throw new SyntaxError(`the event's ${name} is not valid JSON: ${error.message}`);
      }
      throw error;
    }
    return value;
  }

  // Metadata may be any bytes, so an event that is kept in the state holds only its raw form.
  const KEPT_FIELDS = ['data', 'metadataRaw', 'eventId', 'category', 'contentType',
    'tags', 'created', 'eventTime'];

  // Only what most handlers need is passed up front; `_field` calls into Java for the rest.
  class Event {
    constructor(streamId, eventType, sequenceNumber, position, isJson, bodyRaw, field) {
      this.streamId = streamId;
      this.eventType = eventType;
      this.sequenceNumber = sequenceNumber;
      this.position = position;
      this.isJson = isJson;
      this.bodyRaw = bodyRaw;
      this.partition = '';
      this._field = field;
      this._data = undefined;
    }

    get data() { return this._data ??= this.isJson ? parseField(this.bodyRaw, 'data') : null; }
    get body() { return this.data; }
    get metadata() { return this._metadata ??= parseField(this.metadataRaw, 'metadata'); }
    get metadataRaw() { return this._field('metadataRaw'); }
    get linkMetadata() { return parseField(this.linkMetadataRaw, 'link metadata'); }
    get linkMetadataRaw() { return this._field('linkMetadataRaw'); }
    get eventId() { return this._field('eventId'); }
    get category() { return this._field('category'); }
    get contentType() { return this._field('contentType'); }
    get tags() { return [...this._field('tags')]; }
    get created() { return this._field('created'); }
    get eventTime() { return this._field('eventTime'); }
    get redacted() { return this._field('redacted'); }

    toJSON() {
      const { _field, _data, _metadata, ...copy } = this;
      for (const name of KEPT_FIELDS) copy[name] = this[name];
      return copy;
    }
  }

  // The clock is the commit time of the current event, which every node agrees on.
  const RealDate = Date;
  const now = () => (current === undefined ? 0 : RealDate.parse(current.created));
  RealDate.now = now;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, newTarget) =>
      Reflect.construct(target, args.length === 0 ? [now()] : args, newTarget),
  });
  Math.random = () => {
    throw new Error('Math.random() would differ between nodes; put the value in the event');
  };
  // These would expose the real clock, the garbage collector or other threads.
  for (const name of ['Temporal', 'performance', 'WeakRef', 'FinalizationRegistry', 'Atomics',
    'SharedArrayBuffer']) {
    delete globalThis[name];
  }

  const unsupported = (name) => () => {
    throw new Error(`${name} is not supported`);
  };

  function checkOpen() {
    if (sealed) throw new Error('a handler cannot change the projection');
  }

  function checkFunction(value, name) {
    checkOpen();
    if (typeof value !== 'function') throw new TypeError(`${name} needs a function`);
    return value;
  }

  function checkName(value, name) {
    if (typeof value !== 'string' || value === '') {
      throw new TypeError(`${name} needs a name that is not empty`);
    }
    return value;
  }

  const outputs = {
    transformBy(transform) {
      transforms.push({ transform: checkFunction(transform, 'transformBy()') });
      return outputs;
    },
    filterBy(filter) {
      transforms.push({ filter: checkFunction(filter, 'filterBy()') });
      return outputs;
    },
    indexBy(...fields) {
      checkOpen();
      indexes.push(...fields.flat().map((field) => checkName(field, 'indexBy()')));
      return outputs;
    },
    outputState() {
      checkOpen();
      output ??= '';
      return outputs;
    },
    outputTo(stream, ...others) {
      checkOpen();
      if (others.length > 0) unsupported('outputTo() with a stream for each key')();
      output = checkName(stream, 'outputTo()');
      return outputs;
    },
  };

  function when(byType) {
    if (defined) throw new Error('when() may be called only once');
    for (const [type, handler] of Object.entries(byType ?? {})) {
      checkFunction(handler, `when(): ${type}`);
      if (type === '$init') init = handler;
      else if (type === '$any') any = handler;
      else if (type === '$initShared') initShared = handler;
      else if (type === '$deleted') handlers.set('$streamDeleted', handler);
      else if (type === '$redacted') onRedacted = handler;
      else if (type === '$created') unsupported(type)();
      else handlers.set(type, handler);
    }
    if (handlers.has('$streamDeleted') && partitioning !== 'STREAM') {
      throw new Error('$deleted needs foreachStream()');
    }
    if (initShared !== undefined && (partitioning === 'NONE' || windows !== undefined)) {
      throw new Error('$initShared needs foreachStream() or partitionBy(), and no window()');
    }
    if (handlers.size === 0 && any === undefined) {
      throw new Error('when() needs a handler for an event type, or $any');
    }
    defined = true;
    return outputs;
  }

  const UNIT_MILLIS = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 };

  function millis(text, name) {
    const [, count, unit] = /^(\d+)(ms|s|m|h|d)$/.exec(text) ?? [];
    if (count === undefined || count * UNIT_MILLIS[unit] > 36500 * UNIT_MILLIS.d) {
      throw new TypeError(`window(): ${name} needs a duration like '500ms', '30s', '5m', '1h' or `
        + `'7d', of at most 36500d, not ${stringify(text)}`);
    }
    return count * UNIT_MILLIS[unit];
  }

  function window(settings) {
    if (defined || windows !== undefined) throw new Error('window() comes once, before when()');
    const KINDS = ['tumbling', 'hopping', 'sliding', 'session'];
    const SETTINGS = ['every', 'delay', 'lateness', 'keep', 'idle', 'future'];
    const names = Object.keys(settings ?? {});
    const unknown = names.find((name) => !KINDS.includes(name) && !SETTINGS.includes(name));
    if (unknown !== undefined) throw new Error(`window() has no setting "${unknown}"`);
    const [kind, ...others] = names.filter((name) => KINDS.includes(name));
    if (kind === undefined || others.length > 0) {
      throw new Error(`window() needs one of ${KINDS.join(', ')}, as in window({ tumbling: '1m' })`);
    }
    if ((kind === 'hopping') !== names.includes('every')) {
      throw new Error('window(): hopping and every go together');
    }
    const read = (name, usual) => millis(settings[name] ?? usual, name);
    const lateness = read('lateness', '0s');
    windows = {
      kind: kind.toUpperCase(),
      size: read(kind),
      every: read('every', settings[kind]),
      delay: read('delay', '0s'),
      lateness,
      keep: read('keep', `${Math.max(7 * UNIT_MILLIS.d, lateness)}ms`),
      idle: read('idle', '30s'),
      future: read('future', '5m'),
    };
    return { when };
  }

  function partitionAs(kind) {
    if (defined || partitioning !== 'NONE') {
      throw new Error('foreachStream() or partitionBy() comes once, before when()');
    }
    partitioning = kind;
    return { when, window };
  }

  function select(streams, streamPrefixes) {
    if (selection !== undefined) throw new Error('a source defines only one projection');
    selection = { streams, streamPrefixes };
    return {
      when,
      window,
      foreachStream: () => partitionAs('STREAM'),
      partitionBy(keyOf) {
        partitioner = checkFunction(keyOf, 'partitionBy()');
        return partitionAs('CUSTOM');
      },
    };
  }

  const log = (...values) =>
    writeLog(values.map((v) => String(typeof v === 'object' ? stringify(v) : v)).join(' '));

  Object.assign(globalThis, {
    fromAll: () => select([], []),
    fromStream: (stream) => select([checkName(stream, 'fromStream()')], []),
    fromStreams(...streams) {
      const names = streams.flat().map((stream) => checkName(stream, 'fromStreams()'));
      if (names.length === 0) throw new Error('fromStreams() needs at least one stream');
      return select(names, []);
    },
    fromCategory: (category) => select([], [`${checkName(category, 'fromCategory()')}-`]),
    log,
    console: { log },
    emit(stream, type, data, metadata) {
      derive('emit()', stream, checkName(type, 'emit()'), toJson(data, 'the data'), metadata);
    },
    linkTo(stream, event, metadata) {
      if (!Number.isInteger(event?.sequenceNumber) || typeof event.streamId !== 'string') {
        throw new TypeError('linkTo() needs a stream and an event');
      }
      derive('linkTo()', stream, '$>', `${event.sequenceNumber}@${event.streamId}`, metadata);
    },
    deleteKey() {
      checkHandling('deleteKey()');
      deleted = true;
    },
  });
  for (const name of ['linkStreamTo', 'copyTo', 'options']) {
    globalThis[name] = unsupported(`${name}()`);
  }

  function checkHandling(name) {
    if (!handling) throw new Error(`${name} may be called only by the handler of an event`);
    // A window may fold the same event again.
    if (windows !== undefined) throw new Error(`${name} cannot be used with window()`);
  }

  function derive(name, stream, type, data, metadata) {
    checkHandling(name);
    const metadataText = toJson(metadata ?? {}, 'the metadata');
    const refusal = writeEvent(checkName(stream, name), type, data, metadataText);
    if (refusal !== null) throw new Error(`${name}: ${refusal}`);
  }

  function toJson(value, name) {
    if (value instanceof Promise) throw new TypeError(`${name} is a Promise; async is not supported`);
    const text = stringify(value);
    if (text === undefined) throw new TypeError(`${name} has no JSON form: it is ${typeof value}`);
    return text;
  }

  function rowOf(stateText) {
    let value = parse(stateText);
    for (const { transform, filter } of transforms) {
      if (filter !== undefined) {
        if (!filter(value)) return '';
      } else {
        const result = transform(value);
        if (result === null) return '';
        if (result !== undefined) value = result;
      }
    }
    return toJson(value, 'the result of transformBy()');
  }

  function handle(state) {
    deleted = false;
    handling = true;
    let result;
    try {
      const handler = onRedacted !== undefined && current.redacted ? onRedacted
        : handlers.get(current.eventType) ?? any;
      result = handler(state, current);
    } finally {
      handling = false;
    }
    return result === undefined ? state : result;
  }

  // Returns the new state and, with transforms, a line break and the row. Each is empty if absent.
  // Transforms run for every event, or whether one fails would depend on where a batch ends.
  function stored(state) {
    const text = deleted ? '' : toJson(state, 'the state');
    return transforms.length === 0 ? text : `${text}\n${deleted ? '' : rowOf(text)}`;
  }

  // With $initShared, the shared state follows on a last line.
  function foldShared(state, sharedText) {
    const pair = handle([state, parse(sharedText ?? toJson(initShared(), 'the result of $initShared'))]);
    if (!Array.isArray(pair) || pair.length !== 2) {
      throw new TypeError('with $initShared, a handler returns [state, shared] or nothing');
    }
    return `${stored(pair[0])}\n${toJson(pair[1], 'the shared state')}`;
  }

  function fold(key, stateText, sharedText) {
    current.partition = key;
    const state = parse(stateText ?? (init === undefined ? '{}' : toJson(init(), 'the result of $init')));
    return initShared === undefined ? stored(handle(state)) : foldShared(state, sharedText);
  }

  function keyText(key) {
    if (typeof key !== 'string' && typeof key !== 'number') {
      throw new TypeError(
        `partitionBy() must give a string or a number, or an array of them, not ${typeof key}`);
    }
    const text = `${key}`;
    if (!text.isWellFormed()) {
      throw new TypeError('partitionBy() gave a key with half of a surrogate pair');
    }
    return text;
  }

  return {
    describe() {
      sealed = true;
      if (!defined) return null;
      return {
        ...selection,
        types: [...handlers.keys()],
        any: any !== undefined,
        redacted: onRedacted !== undefined,
        partitioning,
        transformed: transforms.length > 0,
        shared: initShared !== undefined,
        indexes,
        output: output ?? null,
        windows: windows ?? null,
      };
    },

    step(stream, type, revision, position, isJson, body, field, key, stateText, sharedText) {
      current = new Event(stream, type, revision, position, isJson, body, field);
      return fold(key, stateText, sharedText);
    },

    // With partitionBy, Java needs the keys before it can find their states. The first key's fold
    // can then use the event as it is parsed already.
    keysOf(stream, type, revision, position, isJson, body, field) {
      current = new Event(stream, type, revision, position, isJson, body, field);
      const keys = partitioner(current) ?? [];
      return Array.isArray(keys) ? Array.from(keys, keyText) : keyText(keys);
    },

    fold,

    forget() {
      current = undefined;
    },
  };
})
