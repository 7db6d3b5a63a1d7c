// What a handler can call: those that derive events, deleteKey() and log().
(function (checks, definition, turn, writeLog, writeEvent) {
  'use strict';

  const { checkName, checkDialect, toJson, exact } = checks;
  const { stringify } = JSON;

  function checkHandling(name) {
    if (!turn.handling) throw new Error(`${name} may be called only by the handler of an event`);
    // A window may fold the same event again.
    if (definition.windows !== undefined) throw new Error(`${name} cannot be used with window()`);
  }

  function derive(name, stream, type, data, metadata) {
    checkHandling(name);
    const metadataText = toJson(metadata ?? {}, 'the metadata');
    const refusal = writeEvent(checkName(stream, name), type, data, metadataText);
    if (refusal !== null) throw new Error(`${name}: ${refusal}`);
  }

  const log = (...values) =>
    writeLog(values.map((v) => String(typeof v === 'object' ? stringify(v) : v)).join(' '));

  Object.assign(globalThis, { log, console: { log } }, exact({
    emit(stream, type, data, metadata) {
      derive('emit()', stream, checkName(type, 'emit()'), toJson(data, 'the data'), metadata);
    },
    linkTo(stream, event, metadata) {
      if (!Number.isInteger(event?.sequenceNumber) || typeof event.streamId !== 'string') {
        throw new TypeError('linkTo() needs a stream and an event');
      }
      derive('linkTo()', stream, '$>', `${event.sequenceNumber}@${event.streamId}`, metadata);
    },
    linkStreamTo(stream, linked, metadata) {
      checkDialect('linkStreamTo()');
      derive('linkStreamTo()', stream, '$@', checkName(linked, 'linkStreamTo()'), metadata);
    },
    copyTo(stream, event, metadata) {
      checkDialect('copyTo()');
      if (event?.isJson !== true || typeof event.bodyRaw !== 'string') {
        throw new TypeError('copyTo() needs a stream and an event whose data is JSON');
      }
      if (typeof (metadata ?? {}) !== 'object') {
        throw new TypeError('copyTo(): the metadata must be an object');
      }
      const own = Object.entries(event.metadata ?? {}).filter(([key]) => !key.startsWith('$'));
      derive('copyTo()', stream, checkName(event.eventType, 'copyTo()'), event.bodyRaw,
        { ...Object.fromEntries(own), ...metadata });
    },
    deleteKey() {
      checkHandling('deleteKey()');
      turn.deleted = true;
    },
  }));
})
