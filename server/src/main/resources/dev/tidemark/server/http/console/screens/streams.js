// Lists streams, and browses the events of one or of the whole log. Every choice is in the address.

import { addressOf } from '../core/address.js';
import { call } from '../core/api.js';
import { h } from '../core/dom.js';
import { PERIOD_MILLIS, Resource } from '../core/resource.js';
import { eventTable, readEvents } from '../parts/events.js';
import { bar, card, empty, field, fields, heading, input, link, picker, searchForm, select, submit, tag } from '../parts/widgets.js';

const PAGE = 25;

export function streams({ name, parameters, signal }) {
  return [
    heading('Streams', 'Derived streams, such as $ce-order and $et-OrderPlaced, open by name.'),
    h('div', { class: 'split' }, listing(name, parameters, signal), browser(name, parameters, signal)),
  ];
}

function listing(name, parameters, signal) {
  const { prefix = '', page } = parameters;
  const list = new Resource(() => call('Streams/ListStreams', { prefix, pageSize: PAGE, pageToken: page }), signal);
  return card(
    searchForm((values) => addressOf('streams', name, { ...parameters, ...values, page: null }),
      field('Names that start with', input('prefix', { type: 'search', value: prefix }))),
    link('streams', '', 'All events', { prefix, page }),
    list.view(({ streams: found, nextPageToken }) => [
      found.length > 0 ? picker('streams', found.map((one) => one.name), name, undefined, { prefix, page }) : empty(page || nextPageToken ? 'No stream is on this page.' : 'There is no such stream.'),
      bar(page && link('streams', name, 'First names', { ...parameters, page: null }),
        nextPageToken && link('streams', name, 'More names', { ...parameters, page: nextPageToken })),
    ]));
}

/** `from` is a revision or, for the whole log, a position. Anything else is a time, which must name its zone. */
function startOf(from, backwards) {
  if (from === '' || /^\d+$/.test(from)) return { from: from || undefined };
  if (!/^\d{4}-\d\d-\d\d[T ].*(Z|[+-]\d\d:\d\d)$/.test(from) || Number.isNaN(Date.parse(from))) {
    throw new Error(`“${from}” is neither a number nor a time with a zone, such as 2026-03-01T09:00:00Z.`);
  }
  const time = from.replace(' ', 'T').replace(/(?<=T\d\d:\d\d)(?=[Z+-])/, ':00');
  return { [backwards ? 'until' : 'since']: time };
}

function browser(name, parameters, signal) {
  const { order = 'newest', from = '', type = '', tag: wantedTag = '', correlation = '', live, prefix, page } = parameters;
  const backwards = order === 'newest';
  const request = {
    stream: name,
    resolveLinks: true,
    correlationId: correlation,
    filter: { types: type ? [type] : [], query: wantedTag ? [{ tags: [wantedTag] }] : [] },
  };
  const placeOf = (event) => BigInt(name ? event.revision : event.position);

  // One event past each end tells whether there is a page there, and where it starts.
  async function load() {
    const events = await readEvents({ ...request, backwards, limit: PAGE + 1, ...startOf(from, backwards) });
    const behind = from === '' || events.length === 0 ? []
      : await readEvents({ ...request, backwards: !backwards, limit: PAGE + 1, from: `${placeOf(events[0])}` });
    return { events: events.slice(0, PAGE), onward: events[PAGE], back: behind.length > 1 && behind.at(-1) };
  }

  const here = (text, changes) => link('streams', name, text, { ...parameters, live: null, ...changes });
  const pageAt = (text, event) => event && here(text, { from: `${placeOf(event)}` });
  return card(
    bar(h('h2', { class: 'grow' }, name || 'All events'),
      live ? here('Stop following') : here('Follow live', { live: 'yes', order: null, from: null }),
      name && !name.startsWith('$') && link('append', '', 'Append', { stream: name })),
    searchForm(({ stream, ...values }) => addressOf('streams', stream, { ...values, prefix, page }), fields(
      field('Stream', input('stream', { value: name, placeholder: 'the whole log' })),
      field(name ? 'From revision or time' : 'From position or time', input('from', { value: from })),
      field('Order', select('order', { newest: 'newest first', oldest: 'oldest first' }, order)),
      field('Type', input('type', { value: type })),
      field('Tag', input('tag', { value: wantedTag })),
      field('Correlation id', input('correlation', { value: correlation })),
      submit('Show'))),
    new Resource(load, signal, live ? PERIOD_MILLIS : 0).view(({ events, onward, back }) => [
      live && bar(tag('following', 'good')),
      events.length > 0 ? eventTable(events) : empty('No event matches. ', !name && link('append', '', 'Append one')),
      bar(from && here(backwards ? 'Newest' : 'Oldest', { from: null }), pageAt(backwards ? 'Newer' : 'Older', back), pageAt(backwards ? 'Older' : 'Newer', onward)),
    ]));
}
