// Installs the projection API in a fresh context, and returns the entry points that Script calls.
// Nothing is kept from one event to the next: state comes in and goes out as JSON text.
(function (writeLog) {
  'use strict';

  const { parse, stringify } = JSON;
  const handlers = new Map();
  const transforms = [];
  let selection, init, any, partitioner;
  let partitioning = 'NONE';
  let defined = false;
  let sealed = false;
  let current;

  // It has one return, at the end, since the interpreter throws an exception for any other.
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
    constructor(streamId, eventType, sequenceNumber, position, isJson, bodyRaw, field, partition) {
      this.streamId = streamId;
      this.eventType = eventType;
      this.sequenceNumber = sequenceNumber;
      this.position = position;
      this.isJson = isJson;
      this.bodyRaw = bodyRaw;
      this.partition = partition;
      this._field = field;
      this._data = undefined;
    }

    get data() { return this._data ??= this.isJson ? parseField(this.bodyRaw, 'data') : null; }
    get body() { return this.data; }
    get metadata() { return this._metadata ??= parseField(this.metadataRaw, 'metadata'); }
    get metadataRaw() { return this._field('metadataRaw'); }
    get linkMetadata() { return null; }
    get linkMetadataRaw() { return ''; }
    get eventId() { return this._field('eventId'); }
    get category() { return this._field('category'); }
    get contentType() { return this._field('contentType'); }
    get tags() { return [...this._field('tags')]; }
    get created() { return this._field('created'); }
    get eventTime() { return this._field('eventTime'); }

    toJSON() {
      const { _field, _data, _metadata, ...copy } = this;
      for (const name of KEPT_FIELDS) copy[name] = this[name];
      return copy;
    }
  }

  // The clock is the commit time of the event in hand, which every node agrees on.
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
  // These show the clock, the garbage collector or other threads.
  for (const name of ['Temporal', 'performance', 'WeakRef', 'FinalizationRegistry', 'Atomics',
    'SharedArrayBuffer']) {
    delete globalThis[name];
  }

  const unsupported = (name) => () => {
    throw new Error(`${name} is not supported`);
  };

  function checkFunction(value, name) {
    if (sealed) throw new Error('a handler cannot change the projection');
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
    outputState: unsupported('outputState()'),
    outputTo: unsupported('outputTo()'),
  };

  function when(byType) {
    if (defined) throw new Error('when() may be called only once');
    for (const [type, handler] of Object.entries(byType ?? {})) {
      checkFunction(handler, `when(): ${type}`);
      if (type === '$init') init = handler;
      else if (type === '$any') any = handler;
      else if (['$initShared', '$created', '$deleted'].includes(type)) unsupported(type)();
      else handlers.set(type, handler);
    }
    if (handlers.size === 0 && any === undefined) {
      throw new Error('when() needs a handler for an event type, or $any');
    }
    defined = true;
    return outputs;
  }

  function partitionAs(kind) {
    if (defined || partitioning !== 'NONE') {
      throw new Error('foreachStream() or partitionBy() comes once, before when()');
    }
    partitioning = kind;
    return { when };
  }

  function select(streams, streamPrefixes) {
    if (selection !== undefined) throw new Error('a source defines only one projection');
    selection = { streams, streamPrefixes };
    return {
      when,
      foreachStream: () => partitionAs('STREAM'),
      partitionBy(keyOf) {
        partitioner = checkFunction(keyOf, 'partitionBy()');
        return partitionAs('CUSTOM');
      },
      outputState: outputs.outputState,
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
  });
  for (const name of ['emit', 'linkTo', 'linkStreamTo', 'copyTo', 'options']) {
    globalThis[name] = unsupported(`${name}()`);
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

  // Gives the new state; with transforms, also a line break and the row, which is empty for none.
  // Transforms run for every event, or whether one fails would depend on where a batch ends.
  function fold(stateText) {
    const state = parse(stateText ?? (init === undefined ? '{}' : toJson(init(), 'the result of $init')));
    const result = (handlers.get(current.eventType) ?? any)(state, current);
    const text = toJson(result === undefined ? state : result, 'the state');
    return transforms.length === 0 ? text : `${text}\n${rowOf(text)}`;
  }

  return {
    describe() {
      sealed = true;
      if (!defined) return null;
      return {
        ...selection,
        types: any === undefined ? [...handlers.keys()] : [],
        partitioning,
        transformed: transforms.length > 0,
      };
    },

    // One call for an event whose key Java can tell by itself.
    step(stream, type, revision, position, isJson, body, field, key, stateText) {
      current = new Event(stream, type, revision, position, isJson, body, field, key);
      return fold(stateText);
    },

    // With partitionBy, Java needs the key before it can find the state: keyOf, then fold.
    keyOf(stream, type, revision, position, isJson, body, field) {
      current = new Event(stream, type, revision, position, isJson, body, field, '');
      const key = partitioner(current);
      if (key === undefined || key === null) return null;
      if (typeof key !== 'string' && typeof key !== 'number') {
        throw new TypeError(`partitionBy() must give a string or a number, not ${typeof key}`);
      }
      const text = `${key}`;
      if (!text.isWellFormed()) {
        throw new TypeError('partitionBy() gave a key with half of a surrogate pair');
      }
      current.partition = text;
      return text;
    },

    fold,
  };
})
