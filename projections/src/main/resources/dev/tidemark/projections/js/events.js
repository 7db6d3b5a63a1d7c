// The event that handlers get: Tidemark's, and a view of it in KurrentDB's shape.
(function (dialect) {
  'use strict';

  const { parse } = JSON;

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

  if (dialect === 'FIRST') delete Event.prototype.redacted;

  const INNER = Symbol('event');
  const OTHER_FIELDS = Object.defineProperties({}, Object.fromEntries(
    ['position', 'contentType', 'tags', 'eventTime', 'redacted', '_field']
      .map((name) => [name, { get() { return this[INNER][name]; } }])));

  // KurrentDB's fields are the event's own, in its order, and are null where they are absent.
  // Tidemark's other fields are inherited, so they can be read and are not copied.
  function asInKurrentDb(event, category) {
    const isJson = event._field('declaredJson');
    let body;
    return {
      __proto__: OTHER_FIELDS,
      [INNER]: event,
      partition: '',
      get created() { return event._field('createdTicks'); },
      bodyRaw: event.bodyRaw || null,
      get metadataRaw() { return event.metadataRaw || null; },
      streamId: event.streamId,
      get eventId() { return event.eventId; },
      eventType: event.eventType,
      get linkMetadataRaw() { return event.linkMetadataRaw || null; },
      isJson,
      category,
      sequenceNumber: event.sequenceNumber,
      get body() { return isJson ? body ??= parseField(event.bodyRaw, 'data') : undefined; },
      get data() { return this.body; },
      get metadata() { return event.metadata; },
      get linkMetadata() { return event.linkMetadata; },
    };
  }

  return { Event, asInKurrentDb };
})
