// The calls with which a source's top level defines its projection. They fill in what this returns.
(function (dialect, checks, readWindow) {
  'use strict';

  const { checkName, checkFunction, checkDialect, exact } = checks;
  const kurrentDb = dialect === 'KURRENTDB';
  const it = {
    handlers: new Map(),
    transforms: [],
    indexes: [],
    partitioning: 'NONE',
    includesLinks: false,
    writesResults: false,
    defined: false,
    sealed: false,
    selection: undefined,
    // What KurrentDB gives as an event's category.
    category: null,
    init: undefined,
    initShared: undefined,
    any: undefined,
    onCreated: undefined,
    onDeleted: undefined,
    onRedacted: undefined,
    partitioner: undefined,
    windows: undefined,
    resultStream: undefined,
    keyResultStream: undefined,
    seal,
  };

  function checkOpen() {
    if (it.sealed) throw new Error('a handler cannot change the projection');
  }

  function callback(value, name) {
    checkOpen();
    return checkFunction(value, name);
  }

  function nameResults(stream, name) {
    if (dialect !== 'FIRST' && (it.resultStream ?? stream) !== stream) {
      throw new Error(`${name}: the results go to "${it.resultStream}" already`);
    }
    it.resultStream = checkName(stream, name);
  }

  function outputState() {
    checkOpen();
    it.writesResults = true;
    return outputs;
  }

  function addTransform(step) {
    it.transforms.push(step);
    return kurrentDb ? outputState() : outputs;
  }

  const outputs = exact({
    transformBy: (transform) => addTransform({ transform: callback(transform, 'transformBy()') }),
    filterBy: (filter) => addTransform({ filter: callback(filter, 'filterBy()') }),
    indexBy(...fields) {
      checkOpen();
      it.indexes.push(...fields.flat().map((field) => checkName(field, 'indexBy()')));
      return outputs;
    },
    outputState,
    outputTo(stream, pattern) {
      checkOpen();
      if (pattern !== undefined && !kurrentDb) {
        throw new Error('outputTo() with a stream for each key is not supported');
      }
      nameResults(stream, 'outputTo()');
      if (pattern !== undefined) it.keyResultStream = checkName(pattern, 'outputTo()');
      return outputState();
    },
    ...(kurrentDb && { $defines_state_transform: outputState }),
  }, 'indexBy');

  const SPECIAL = new Map([['$init', 'init'], ['$any', 'any'], ['$initShared', 'initShared'],
    ['$created', 'onCreated'], ['$redacted', 'onRedacted'], ['$deleted', 'onDeleted']]);
  if (dialect === 'FIRST') SPECIAL.delete('$redacted');

  function addHandler(type, handler) {
    callback(handler, `when(): ${type}`);
    const meant = [...SPECIAL.keys()].find((name) => name.toLowerCase() === type.toLowerCase());
    if (dialect === 'TIDEMARK' && (meant ?? type) !== type) {
      throw new Error(`when(): ${type} is spelt ${meant}`);
    }
    if (type === '$created') checkDialect(type);
    if (SPECIAL.has(type)) it[SPECIAL.get(type)] = handler;
    else it.handlers.set(type, handler);
    if (type === '$deleted') it.handlers.set('$streamDeleted', kurrentDb ? tellOfDeletion : handler);
  }

  function tellOfDeletion(state, event) {
    it.onDeleted(state, null, event.partition, false);
  }

  function checkHandlers() {
    if (it.handlers.has('$streamDeleted') && it.partitioning !== 'STREAM') {
      throw new Error('$deleted needs foreachStream()');
    }
    if (it.initShared !== undefined && (it.partitioning === 'NONE' || it.windows !== undefined)) {
      throw new Error('$initShared needs foreachStream() or partitionBy(), and no window()');
    }
  }

  function when(byType) {
    if (it.defined) throw new Error('when() may be called only once');
    for (const [type, handler] of Object.entries(byType ?? {})) {
      if (!kurrentDb || typeof handler === 'function') addHandler(type, handler);
    }
    checkHandlers();
    if (it.handlers.size === 0 && it.any === undefined && !kurrentDb) {
      throw new Error('when() needs a handler for an event type, or $any');
    }
    it.defined = true;
    return outputs;
  }

  function window(settings) {
    if (it.defined || it.windows !== undefined) throw new Error('window() comes once, before when()');
    it.windows = readWindow(settings);
    return exact({ when });
  }

  function partitionAs(kind) {
    if (it.defined || it.partitioning !== 'NONE') {
      throw new Error('foreachStream() or partitionBy() comes once, before when()');
    }
    it.partitioning = kind;
    return exact({ when, window });
  }

  function select(streams, streamPrefixes) {
    if (it.selection !== undefined) throw new Error('a source defines only one projection');
    it.selection = { streams, streamPrefixes };
    return exact({
      when,
      window,
      foreachStream: () => partitionAs('STREAM'),
      partitionBy(keyOf) {
        it.partitioner = callback(keyOf, 'partitionBy()');
        return partitionAs('CUSTOM');
      },
      ...(kurrentDb && { outputState }),
    });
  }

  function namesIn(values, name, what) {
    const names = values.flat().map((value) => checkName(value, name));
    if (names.length === 0) throw new Error(`${name} needs at least one ${what}`);
    return names;
  }

  function fromCategory(...given) {
    const names = dialect === 'FIRST' ? [checkName(given[0], 'fromCategory()')]
      : namesIn(given, 'fromCategory()', 'category');
    if (given.length === 1 && typeof given[0] === 'string') it.category = given[0];
    return select([], names.map((name) => `${name}-`));
  }

  // The log has one order, so reorderEvents and processingLag have nothing left to do.
  const OPTIONS = [
    ['$includeLinks', 'boolean', (on) => { it.includesLinks = on; }],
    ['biState', 'boolean', (on) => { if (on) it.initShared ??= () => ({}); }],
    ['resultStreamName', 'string', (stream) => nameResults(stream, 'options()')],
    ['reorderEvents', 'boolean'],
    ['processingLag', 'number'],
  ];

  function options(settings) {
    checkDialect('options()');
    checkOpen();
    if (typeof settings !== 'object' || settings === null) {
      throw new TypeError('options() needs an object');
    }
    for (const [key, value] of Object.entries(settings)) {
      const [name, type, set] = OPTIONS.find(([it]) => it.toLowerCase() === key.toLowerCase()) ?? [];
      if (name === undefined) {
        throw new Error(`options() has no "${key}"; it takes ${OPTIONS.map(([it]) => it).join(', ')}`);
      }
      if (typeof value !== type) throw new TypeError(`options(): ${name} needs a ${type}`);
      set?.(value);
    }
  }

  // Ends the top level.
  function seal() {
    if (kurrentDb && it.selection !== undefined) {
      it.defined = true;
      // There, a projection with no handler for any event keeps the last one's body.
      if ([...it.handlers.keys()].every((type) => type === '$streamDeleted')) {
        it.any ??= (state, event) => (event.isJson ? event.body : event.bodyRaw);
      }
    }
    if (it.defined) checkHandlers();
    it.sealed = true;
  }

  Object.assign(globalThis, exact({
    fromAll: () => select([], []),
    fromStream: (stream) => select([checkName(stream, 'fromStream()')], []),
    fromStreams: (...streams) => select(namesIn(streams, 'fromStreams()', 'stream'), []),
    fromCategory,
    options,
    ...(dialect !== 'FIRST' && { fromCategories: fromCategory }),
    ...(kurrentDb && {
      on_event: (type, handler) => addHandler(checkName(type, 'on_event()'), handler),
      on_any: (handler) => addHandler('$any', handler),
    }),
  }, 'fromStreams', 'fromCategory', 'fromCategories'));

  return it;
})
